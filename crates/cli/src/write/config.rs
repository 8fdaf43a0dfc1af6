//! Reads, merges and writes until the write goes through, without losing anyone else's.

use std::time::{Duration, Instant};

use bootc_config::Code;
use bootc_config::internal::edit::Edit;
use bootc_config::internal::text::faults_in;
use http::StatusCode;
use http::header::WARNING;
use serde_json::Value;
use tokio::time::sleep;

use crate::judge::apply::undone_edits;
use crate::read::api::params::{DeleteParams, PostParams, Preconditions};
use crate::read::api::{Api, Reply, body, is_denial, parse, webhook_failed};
use crate::read::resource::configs;
use crate::snapshot::{Faults, Stored, at_most_one};

pub const ATTEMPTS: u64 = 10;
const CRD_POLL: Duration = Duration::from_millis(250);

/// The object before and after, both as the server returned them.
pub struct Written {
    pub old: Option<Stored>,
    pub new: Stored,
    pub warnings: Vec<String>,
    pub is_dry_run: bool,
}

pub enum Failure {
    Diagnosed(Faults),
    /// The configuration by this name is being deleted.
    Terminating(String),
    /// With the server's last reply, unless the last obstacle was a second configuration.
    GaveUp(Option<String>),
    /// Each path, with the value that someone else has given it meanwhile.
    WouldUndo(Vec<(String, Value)>),
    Denied(String),
    MayHaveWritten(Faults),
    /// And we could not make sure that it is alone.
    MayHaveCreated(Faults),
}

impl From<Faults> for Failure {
    fn from(faults: Faults) -> Self {
        Self::Diagnosed(faults)
    }
}

/// A CRD that was applied a moment ago is not served yet.
pub async fn once_served(api: &Api, timeout: Duration) -> Result<Vec<Stored>, Faults> {
    let started = Instant::now();
    loop {
        let result = api.configurations().await;
        let is_missing =
            result.as_ref().is_err_and(|all| all.iter().any(|it| it.code == Code::CrdMissing));
        if !is_missing || started.elapsed() + CRD_POLL >= timeout {
            return result;
        }
        sleep(CRD_POLL).await;
    }
}

pub async fn write(
    api: &Api,
    edit: &Edit,
    mut stored: Vec<Stored>,
    is_dry_run: bool,
) -> Result<Written, Failure> {
    let first = only(&stored)?.cloned();
    let mut obstacle = Failure::GaveUp(None);
    // The uid of what this run created, and the server's warnings about that.
    let mut created: Option<(String, Vec<String>)> = None;
    for attempt in 0..ATTEMPTS {
        if attempt > 0 {
            sleep(Duration::from_millis(fastrand::u64(0..50 * attempt))).await;
            let failure =
                if created.is_some() { Failure::MayHaveCreated } else { Failure::Diagnosed };
            stored = api.configurations().await.map_err(failure)?;
        }
        let live = match only(&stored) {
            Ok(live) => live,
            // Another apply may be about to withdraw the second.
            Err(failure) => {
                obstacle = failure;
                continue;
            }
        };
        let mut object = edit.onto(live.map(|live| &live.json))?;
        let undone =
            live.map(|live| undone_edits(first.as_ref().map(|it| &it.json), &live.json, &object));
        if let Some(undone) = undone.filter(|undone| !undone.is_empty()) {
            return Err(Failure::WouldUndo(undone));
        }
        // A finalizer would keep us from withdrawing a new object, so it comes in a second write.
        let is_new = live.is_none() && !is_dry_run;
        let metadata = object["metadata"].as_object_mut().filter(|_| is_new);
        let deferred = metadata.and_then(|metadata| metadata.remove("finalizers"));

        let reply = store(api, &object, live, is_dry_run).await?;
        if lost_race(&reply) {
            obstacle = Failure::GaveUp(Some(reply.message()));
            continue;
        }
        if is_denial(&reply)
            || matches!(reply.status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY)
        {
            return Err(Failure::Denied(reply.message()));
        }
        let (new, mut warnings) = (parse::<Stored>(&reply)?, warnings(&reply));
        if is_new
            && (yields_to_rival(api, &new).await.map_err(Failure::MayHaveCreated)?
                || deferred.is_some())
        {
            (created, obstacle) = (Some((new.metadata.uid, warnings)), Failure::GaveUp(None));
            continue;
        }
        let ours = created.filter(|(uid, _)| *uid == new.metadata.uid);
        let old = live.filter(|_| ours.is_none()).cloned();
        warnings.extend(ours.into_iter().flat_map(|(_, warnings)| warnings));
        return Ok(Written { old, new, warnings, is_dry_run });
    }
    Err(obstacle)
}

fn only(stored: &[Stored]) -> Result<Option<&Stored>, Failure> {
    match at_most_one(stored)? {
        Some(one) if one.is_terminating() => Err(Failure::Terminating(one.name().into())),
        one => Ok(one),
    }
}

async fn store(
    api: &Api,
    object: &Value,
    live: Option<&Stored>,
    dry_run: bool,
) -> Result<Reply, Failure> {
    let params = PostParams { dry_run, field_manager: Some("bootc-config".into()) };
    let request = match live {
        Some(live) => configs().replace(live.name(), &params, object.to_string().into()),
        None => configs().create(&params, object.to_string().into()),
    };
    // So that the server refuses a field that its CRD would silently drop. kube has this parameter only for a patch.
    let strict = request.and_then(|request| {
        let builder = http::Request::builder().method(request.method());
        let builder = builder.uri(format!("{}&fieldValidation=Strict", request.uri()));
        builder
            .body(request.into_body())
            .map_err(bootc_config_loader::kube::core::request::Error::BuildRequest)
    });
    let faults = match api.send(strict).await {
        // A gateway's 504, or the server's own timeout, leaves the outcome as open as no reply does.
        Ok(reply) if reply.status.is_server_error() && !webhook_failed(&reply) => {
            reply.error().diagnostics()
        }
        Ok(reply) => return Ok(reply),
        Err(faults) => faults,
    };
    Err(match live {
        _ if dry_run => Failure::Diagnosed(faults),
        Some(_) => Failure::MayHaveWritten(faults),
        None => Failure::MayHaveCreated(faults),
    })
}

fn lost_race(reply: &Reply) -> bool {
    match is_denial(reply) {
        true => matches!(faults_in(&reply.message())[..], [(Code::MultipleConfigs, _)]),
        false => matches!(reply.status, StatusCode::CONFLICT | StatusCode::NOT_FOUND),
    }
}

/// Nothing stops two creates under different names. Whoever sees the other's withdraws its own,
/// unless that has been edited since, and tries again as an update.
async fn yields_to_rival(api: &Api, created: &Stored) -> Result<bool, Faults> {
    let stored = api.configurations().await?;
    if stored.iter().all(|object| object.name() == created.name()) {
        return Ok(false);
    }
    let [uid, resource_version] =
        [&created.metadata.uid, &created.metadata.resource_version].map(|it| Some(it.clone()));
    let unchanged = DeleteParams::default().preconditions(Preconditions { uid, resource_version });
    let reply = api.send(configs().delete(created.name(), &unchanged)).await?;
    if !lost_race(&reply) {
        body(&reply)
            .map_err(|faults| [at_most_one(&stored).err().unwrap_or_default(), faults].concat())?;
    }
    Ok(true)
}

/// A header reads `299 - "text"`, with `\` before each `"` and `\` of the text.
fn warnings(reply: &Reply) -> Vec<String> {
    let text = |header: &http::HeaderValue| {
        let header = String::from_utf8_lossy(header.as_bytes());
        let unquoted =
            header.splitn(3, ' ').nth(2).and_then(|quoted| serde_json::from_str(quoted).ok());
        unquoted.unwrap_or(header.into())
    };
    reply.headers.get_all(WARNING).iter().map(text).collect()
}
