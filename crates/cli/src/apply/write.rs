//! Reads, merges and writes until the write goes through, without losing anyone else's.

use std::time::{Duration, Instant};

use bootc_config::internal::{Edit, changes, codes_in, escape, too_many};
use bootc_config::{Code, Diagnostic, Severity};
use bootc_config_loader::internal::{Reply, collection};
use http::header::WARNING;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::api::{Api, Faults, is_denial, is_terminating, name_of, parse};

const ATTEMPTS: u64 = 10;
const CRD_POLL: Duration = Duration::from_millis(250);

/// The object before and after, both as the server returned them.
pub struct Written {
    pub old: Option<Value>,
    pub new: Value,
    pub warnings: Vec<String>,
}

pub async fn run(
    api: &Api,
    edit: &Edit,
    dry_run: bool,
    patience: Duration,
) -> Result<Written, Faults> {
    let mut stored = once_served(api, patience).await?;
    let first = only(&stored)?.cloned();
    let mut obstacle = Faults::new();
    for attempt in 0..ATTEMPTS {
        if attempt > 0 {
            sleep(Duration::from_millis(fastrand::u64(0..50 * attempt))).await;
            stored = api.configurations().await?;
        }
        let live = match only(&stored) {
            Ok(live) => live,
            // Another apply may be about to withdraw the second.
            Err(faults) => {
                obstacle = faults;
                continue;
            }
        };
        let object = edit.onto(live)?;
        if let (Some(first), Some(live)) = (&first, live) {
            keeps_their_edit(first, live, &object)?;
        }
        let reply = store(api, &object, live.is_some(), dry_run).await?;
        if lost_race(&reply) {
            let fault = Diagnostic::error(
                Code::Conflict,
                format!("gave up after {ATTEMPTS} attempts: {}", reply.message()),
            );
            obstacle =
                vec![fault.help("find what else is writing the configuration, then try again")];
            continue;
        }
        let new = accepted(&reply, edit)?;
        if live.is_none() && !dry_run && yields_to_rival(api, &new).await? {
            let fault = Diagnostic::error(
                Code::Conflict,
                "another configuration was created at the same moment",
            );
            obstacle = vec![fault.help("try again")];
            continue;
        }
        return Ok(Written { old: live.cloned(), new, warnings: warnings(&reply) });
    }
    Err(obstacle)
}

/// A CRD that was applied a moment ago is not served yet.
async fn once_served(api: &Api, patience: Duration) -> Result<Vec<Value>, Faults> {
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

fn only(stored: &[Value]) -> Result<Option<&Value>, Faults> {
    match stored {
        [] => Ok(None),
        [one] if is_terminating(one) => {
            let message = format!(
                "\"{}\" is being deleted, so the change would be lost",
                escape(name_of(one), 253)
            );
            Err(vec![
                Diagnostic::error(Code::Conflict, message)
                    .help("wait until its finalizers are done, then try again"),
            ])
        }
        [one] => Ok(Some(one)),
        _ => Err(vec![too_many(
            &stored.iter().map(|object| name_of(object).into()).collect::<Vec<_>>(),
        )]),
    }
}

/// A retry may pass over someone's edit of another value, but may not undo it.
fn keeps_their_edit(first: &Value, live: &Value, object: &Value) -> Result<(), Faults> {
    let ours = changes(Some(live), object);
    let theirs = changes(Some(first), live).into_iter().filter(|theirs| theirs.is_change());
    let clashes = theirs
        .filter(|theirs| ours.iter().any(|ours| ours.is_change() && ours.path == theirs.path));
    let faults: Faults = clashes
        .map(|clash| {
            let message =
                format!("someone set it to {} while this ran", escape(&clash.new.to_string(), 200));
            Diagnostic::error(Code::Conflict, message)
                .path(format!("spec.{}", clash.path))
                .help("run this again to overwrite their value")
        })
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults) }
}

fn path_of(object: &Value) -> String {
    format!(
        "{}/{}",
        collection(),
        form_urlencoded::byte_serialize(name_of(object).as_bytes()).collect::<String>()
    )
}

async fn store(api: &Api, object: &Value, exists: bool, dry_run: bool) -> Result<Reply, Faults> {
    let (method, path) =
        if exists { (Method::PUT, path_of(object)) } else { (Method::POST, collection()) };
    // Strict, so that the server refuses a field that its CRD would silently drop.
    let query = format!(
        "?fieldManager=bootc-config&fieldValidation=Strict{}",
        if dry_run { "&dryRun=All" } else { "" }
    );
    let unsure = |fault: Diagnostic| {
        fault.help("the write may or may not have been stored; run this again, which is safe")
    };
    api.send(method, &(path + &query), Some(object))
        .await
        .map_err(|faults| faults.into_iter().map(unsure).collect())
}

fn lost_race(reply: &Reply) -> bool {
    match is_denial(reply) {
        true => codes_in(&reply.message()) == [Code::MultipleConfigs],
        false => matches!(reply.status, StatusCode::CONFLICT | StatusCode::NOT_FOUND),
    }
}

fn accepted(reply: &Reply, edit: &Edit) -> Result<Value, Faults> {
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
async fn yields_to_rival(api: &Api, created: &Value) -> Result<bool, Faults> {
    let stored = api.configurations().await?;
    if stored.iter().all(|object| name_of(object) == name_of(created)) {
        return Ok(false);
    }
    let metadata = &created["metadata"];
    let options = json!({"preconditions": {"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]}});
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
