//! Reads, merges and writes until the write goes through, without losing anyone else's.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bootc_config::internal::edit::{Change, Edit, changes};
use bootc_config::internal::text::{escape, faults_in};
use bootc_config::{Code, Diagnostic, Severity};
use bootc_config_loader::internal::{Reply, collection};
use http::header::WARNING;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::Args;
use crate::cluster::api::{Api, is_denial, parse, segment, webhook_failed};
use crate::cluster::resource::{Stored, at_most_one};
use crate::snapshot::Faults;

const ATTEMPTS: u64 = 10;
const CRD_POLL: Duration = Duration::from_millis(250);

/// The object before and after, both as the server returned them.
pub struct Written {
    pub old: Option<Stored>,
    pub new: Stored,
    pub warnings: Vec<String>,
}

pub async fn run(
    api: &Api,
    edit: &Edit,
    mut stored: Vec<Stored>,
    args: &Args,
) -> Result<Written, Faults> {
    let first = only(&stored)?.cloned();
    let mut obstacle = Faults::new();
    // The uid of what this run created, and the server's warnings about that.
    let mut created: Option<(Option<String>, Vec<String>)> = None;
    for attempt in 0..ATTEMPTS {
        if attempt > 0 {
            sleep(Duration::from_millis(fastrand::u64(0..50 * attempt))).await;
            stored = api.configurations().await.map_err(|faults| match created {
                Some(_) => in_doubt(faults, args),
                None => faults,
            })?;
        }
        let live = match only(&stored) {
            Ok(live) => live,
            // Another apply may be about to withdraw the second.
            Err(faults) => {
                obstacle = faults;
                continue;
            }
        };
        let mut object = edit.onto(live.map(|live| &live.json))?;
        if let Some(live) = live {
            keeps_their_edit(first.as_ref().map(|first| &first.json), &live.json, &object)?;
        }
        // A finalizer would keep us from withdrawing a new object, so it comes in a second write.
        let is_new = live.is_none() && !args.dry_run;
        let metadata = object["metadata"].as_object_mut().filter(|_| is_new);
        let deferred = metadata.and_then(|metadata| metadata.remove("finalizers"));

        let reply = store(api, &object, live, args).await?;
        if lost_race(&reply) {
            obstacle = gave_up(&reply.message());
            continue;
        }
        let new = accepted(&reply, edit)?;
        let mut warnings = warnings(&reply);
        if is_new {
            let withdrew =
                yields_to_rival(api, &new).await.map_err(|faults| in_doubt(faults, args))?;
            if withdrew || deferred.is_some() {
                created = Some((new.metadata.uid.clone(), warnings));
                obstacle = gave_up("another configuration was created at the same moment");
                continue;
            }
        }
        let ours = created.filter(|(uid, _)| *uid == new.metadata.uid);
        let old = live.filter(|_| ours.is_none()).cloned();
        warnings.extend(ours.into_iter().flat_map(|(_, warnings)| warnings));
        return Ok(Written { old, new, warnings });
    }
    Err(obstacle)
}

fn gave_up(cause: &str) -> Faults {
    let fault =
        Diagnostic::error(Code::Conflict, format!("gave up after {ATTEMPTS} attempts: {cause}"));
    vec![fault.help("find what else is writing the configuration, then try again")]
}

/// The advice when a create may have been stored, and we could not make sure that it is alone.
fn in_doubt(faults: Faults, args: &Args) -> Faults {
    let help = format!(
        "a configuration may have been created. If another appeared meanwhile there are now two, and \
         no workload can start: run `{}`, which says so and how to delete one, then run this again",
        args.cluster.command("bootc-config doctor")
    );
    faults.into_iter().map(|fault| fault.help(&help)).collect()
}

/// A CRD that was applied a moment ago is not served yet.
pub async fn once_served(api: &Api, patience: Duration) -> Result<Vec<Stored>, Faults> {
    let started = Instant::now();
    loop {
        match api.configurations().await {
            Err(faults)
                if faults.iter().any(|fault| fault.code == Code::CrdMissing)
                    && started.elapsed() + CRD_POLL < patience =>
            {
                sleep(CRD_POLL).await;
            }
            result => return result,
        }
    }
}

fn only(stored: &[Stored]) -> Result<Option<&Stored>, Faults> {
    match at_most_one(stored).map_err(|fault| vec![fault])? {
        Some(one) if one.is_terminating() => {
            let message = format!(
                "\"{}\" is being deleted, so the change would be lost",
                escape(one.name(), 253)
            );
            Err(vec![
                Diagnostic::error(Code::Conflict, message)
                    .help("wait until its finalizers are done, then try again"),
            ])
        }
        one => Ok(one),
    }
}

/// A retry may pass over someone's edit of another value, but may not undo it. `first` is what
/// was stored when this run began, so on an empty cluster all that differs from a default is theirs.
fn keeps_their_edit(first: Option<&Value>, live: &Value, object: &Value) -> Result<(), Faults> {
    let ours: HashSet<_> = differences(Some(live), object).map(|(path, _)| path).collect();
    let clashes = differences(first, live).filter(|(path, _)| ours.contains(path));
    let faults: Faults = clashes
        .map(|(path, theirs)| {
            let message =
                format!("someone set it to {} while this ran", escape(&theirs.to_string(), 200));
            Diagnostic::error(Code::Conflict, message)
                .path(path)
                .help("run this again to overwrite their value")
        })
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

/// The path and the new value of each field, label and annotation that differs.
fn differences<'a>(
    old: Option<&'a Value>,
    new: &'a Value,
) -> impl Iterator<Item = (String, Value)> + 'a {
    let fields = changes(old, new).into_iter().filter(Change::is_change);
    let metadata = ["labels", "annotations"].into_iter().flat_map(move |map| {
        let entries = new["metadata"][map].as_object().into_iter().flatten();
        entries
            .filter(move |(key, value)| old.is_none_or(|old| old["metadata"][map][key] != **value))
            .map(move |(key, value)| {
                (format!("metadata.{map}.{}", escape(key, 317)), value.clone())
            })
    });
    fields.map(|change| (format!("spec.{}", change.path), change.new)).chain(metadata)
}

fn path_of(object: &Stored) -> String {
    format!("{}/{}", collection(), segment(object.name()))
}

async fn store(
    api: &Api,
    object: &Value,
    live: Option<&Stored>,
    args: &Args,
) -> Result<Reply, Faults> {
    let (method, path) =
        live.map_or((Method::POST, collection()), |live| (Method::PUT, path_of(live)));
    // Strict, so that the server refuses a field that its CRD would silently drop.
    let query = format!(
        "?fieldManager=bootc-config&fieldValidation=Strict{}",
        if args.dry_run { "&dryRun=All" } else { "" }
    );
    let faults = match api.send(method, &(path + &query), Some(object)).await {
        // A gateway's 504, or the server's own timeout, leaves the outcome as open as no reply does.
        Ok(reply) if reply.status.is_server_error() && !webhook_failed(&reply) => {
            reply.error().diagnostics()
        }
        Ok(reply) => return Ok(reply),
        Err(faults) => faults,
    };
    let repeat = "the write may or may not have been stored; run this again, which is safe";
    Err(match (args.dry_run, live.is_some()) {
        (true, _) => faults,
        (false, true) => faults.into_iter().map(|fault| fault.help(repeat)).collect(),
        (false, false) => in_doubt(faults, args),
    })
}

fn lost_race(reply: &Reply) -> bool {
    match is_denial(reply) {
        true => matches!(faults_in(&reply.message())[..], [(Code::MultipleConfigs, _)]),
        false => matches!(reply.status, StatusCode::CONFLICT | StatusCode::NOT_FOUND),
    }
}

fn accepted(reply: &Reply, edit: &Edit) -> Result<Stored, Faults> {
    if !is_denial(reply)
        && !matches!(reply.status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY)
    {
        return parse(reply);
    }
    let message = reply.message();
    let refused = |warning: &&Diagnostic| {
        warning.code == Code::UnknownField && message.contains(&format!("\"{}\"", warning.path))
    };
    let mut faults: Faults = edit
        .warnings
        .iter()
        .filter(refused)
        .map(|warning| warning.clone().severity(Severity::Error))
        .collect();
    faults.push(Diagnostic::error(Code::Denied, message));
    Err(faults)
}

/// Nothing stops two creates under different names. Whoever sees the other's withdraws its own,
/// unless that has been edited since, and tries again as an update.
async fn yields_to_rival(api: &Api, created: &Stored) -> Result<bool, Faults> {
    let stored = api.configurations().await?;
    if stored.iter().all(|object| object.name() == created.name()) {
        return Ok(false);
    }
    let metadata = &created.metadata;
    let options = json!({"preconditions": {"uid": metadata.uid, "resourceVersion": metadata.resource_version}});
    let reply = api.send(Method::DELETE, &path_of(created), Some(&options)).await?;
    if !lost_race(&reply) {
        parse::<Value>(&reply)
            .map_err(|faults| [only(&stored).err().unwrap_or_default(), faults].concat())?;
    }
    Ok(true)
}

/// A header reads `299 - "text"`, with `\` before each `"` and `\` of the text.
fn warnings(reply: &Reply) -> Vec<String> {
    let text = |header: &http::HeaderValue| {
        let header = String::from_utf8_lossy(header.as_bytes());
        let unquoted = header
            .splitn(3, ' ')
            .nth(2)
            .and_then(|quoted| serde_json::from_str::<String>(quoted).ok());
        escape(unquoted.as_deref().unwrap_or(&header), 4096)
    };
    reply.headers.get_all(WARNING).iter().map(text).collect()
}
