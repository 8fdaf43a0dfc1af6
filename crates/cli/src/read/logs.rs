//! What a container's log says, for pods whose status does not.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use bootc_config::internal::flags::Flags;
use bootc_config_loader::kube::core::subresource::LogParams;
use futures_util::{StreamExt, stream};

use super::api::{Api, Request, body};
use crate::snapshot::{Component, Field, Log, Part, Pod, Precedence, State, Unread, Workload};

/// How `exec` begins each line of its log. Every release keeps to the form of these lines.
pub const LOG_PREFIX: &str = "bootc-config: ";
const OWN_LOADER: &str = "Loaded operator configuration";
const IN_FLIGHT: usize = 32;
/// Room for `exec`'s retries and warnings, which come before its values.
const HEAD_BYTES: i64 = 32768;
/// The crashing pods whose cause is looked up. A report quotes one.
const CAUSES: usize = 3;

pub fn parse(text: &str, component: &Component) -> Log {
    let ours = || text.lines().filter_map(|line| line.strip_prefix(LOG_PREFIX));
    let logged = |field: &Field| {
        let (value, _source) = ours()
            .find_map(|line| line.strip_prefix(field.name)?.strip_prefix('=')?.split_once(" ("))?;
        Flags::read(&[format!("--{}={value}", field.flag)]).value(field)
    };
    // zap writes either a JSON object, or columns of which the last is one.
    let own = |line: &str| serde_json::from_str(&line[line.find('{')?..]).ok();
    Log {
        values: component.fields().map(logged).collect(),
        loaded: text.lines().filter(|line| line.contains(OWN_LOADER)).find_map(own),
        has_load_fault: ours()
            .any(|it| it.starts_with("error: ") || it.starts_with("warning: trying")),
    }
}

/// The line of a crashed container's log that tells most: the loader's last error, or else the last.
pub fn last_error(log: &str) -> Option<String> {
    let lines = || log.lines().rev().filter(|line| !line.trim().is_empty());
    let ours = lines().find_map(|line| line.strip_prefix(LOG_PREFIX)?.strip_prefix("error: "));
    // A Go program follows its error with a stack trace.
    let is_theirs = |line: &&str| {
        line.contains("ERROR") || line.contains("\"error\"") || line.starts_with("panic:")
    };
    ours.or_else(|| lines().find(is_theirs)).or_else(|| lines().next()).map(Into::into)
}

/// Reads each run of a container once. What it showed stays true, even after its log has rotated.
#[derive(Default)]
pub struct Logs(RefCell<HashMap<(String, u32), Log>>);

impl Logs {
    pub async fn fill(&self, api: &Api, workload: &mut Workload, precedence: Precedence) {
        let (all, Workload { template, record, pods: Ok(pods), .. }) =
            (super::pods::pods(workload), workload)
        else {
            return;
        };
        let is_needed = |pod: &&mut Pod| {
            // Where the resource wins, the operator has its own loader, which ignores what is pinned.
            let is_pinned = pod.pinned.is_some() && precedence == Precedence::FlagWins;
            let has_run = match &pod.state {
                State::Running { .. } => true,
                State::Crashing(crash) => !crash.is_init,
                State::Pending { .. } | State::Terminating => false,
            };
            has_run && !is_pinned && !record.as_ref().is_some_and(|record| record.covers(pod))
        };
        let head = LogParams {
            container: Some(template.container.name.clone()),
            limit_bytes: Some(HEAD_BYTES),
            ..LogParams::default()
        };
        // Without the permission, or the nodes, each of thousands would fail in its turn.
        let (failures, any_success) = (RefCell::new(Vec::<Unread>::new()), Cell::new(false));
        let read = async |pod: &mut Pod| {
            let key = (pod.uid.clone(), pod.restarts);
            let hopeless =
                failures.borrow().get(4 * IN_FLIGHT).filter(|_| !any_success.get()).cloned();
            if let Some(settled) = self.0.borrow().get(&key).cloned().map(Ok).or(hopeless.map(Err))
            {
                return pod.log = settled;
            }
            let text = text(api, &all, &pod.name, &head).await;
            pod.log = text.map(|text| parse(&text, template.command.component));
            any_success.set(any_success.get() || pod.log.is_ok());
            match &pod.log {
                Ok(log)
                    if log.loaded.is_some()
                        || log.values.is_some() && precedence == Precedence::FlagWins =>
                {
                    self.0.borrow_mut().insert(key, log.clone());
                }
                Ok(_) => {}
                Err(unread) => failures.borrow_mut().push(unread.clone()),
            }
        };
        stream::iter(pods.iter_mut().filter(is_needed)).for_each_concurrent(IN_FLIGHT, read).await;

        let mut crashing: Vec<_> =
            pods.iter_mut().filter(|it| matches!(it.state, State::Crashing(_))).collect();
        crashing.sort_by_key(|pod| pod.restarted_for != template.restarted_for);
        for pod in crashing.into_iter().take(CAUSES) {
            if let State::Crashing(crash) = &mut pod.state
                && crash.cause.is_none()
            {
                crash.cause = cause(api, &all, &pod.name, &crash.container).await;
            }
        }
    }
}

async fn cause(
    api: &Api,
    pods: &Request,
    pod: &str,
    container: &str,
) -> Option<Result<String, String>> {
    let mut failure = None;
    for previous in [false, true] {
        let container = Some(container.into());
        let tail = LogParams { container, previous, tail_lines: Some(50), ..LogParams::default() };
        match text(api, pods, pod, &tail).await {
            Ok(log) if let Some(line) = last_error(&log) => return Some(Ok(line)),
            Ok(_) => {}
            Err(unread) => {
                failure = unread.faults().first().map(|fault| Err(fault.message.clone()))
            }
        }
    }
    failure
}

async fn text(api: &Api, pods: &Request, pod: &str, params: &LogParams) -> Part<String> {
    let reply = api.send(pods.logs(pod, params)).await?;
    if reply.status.is_client_error() && reply.status != http::StatusCode::FORBIDDEN {
        // The kubelet's 400 or 404, about a container that has just gone, says nothing of the CRD.
        return Err(vec![bootc_config::Diagnostic::error(
            bootc_config::Code::Unavailable,
            reply.message(),
        )]
        .into());
    }
    Ok(String::from_utf8_lossy(body(&reply)?).into())
}
