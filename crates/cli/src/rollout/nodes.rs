//! A daemon that restarts while its node is staging begins again, and may issue a reboot twice.

use std::time::{Duration, Instant};

use bootc_config::internal::resource::API_VERSION;
use bootc_config::{Code, Diagnostic};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;

use crate::cluster::api::{Api, Condition, EVERYTHING};
use crate::print::{count, log, some_of};
use crate::snapshot::Faults;

const POLL: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct BootcNode {
    metadata: ObjectMeta,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
struct Status {
    #[serde(default)]
    conditions: Vec<Condition>,
}

/// Each busy node, with what it is doing. A cluster with no such resource has none.
async fn busy(api: &Api) -> Result<Vec<String>, Faults> {
    let mut busy = Vec::new();
    let take = |node: BootcNode| {
        let idle = node.status.conditions.iter().find(|condition| condition.type_ == "Idle");
        if let Some(idle) = idle.filter(|idle| ["Staging", "Rebooting"].contains(&&*idle.reason)) {
            busy.push(format!("{} is {}", node.metadata.name.unwrap_or_default(), idle.reason));
        }
    };
    api.each(&format!("/apis/{API_VERSION}/bootcnodes"), EVERYTHING, take).await?;
    Ok(busy)
}

pub async fn until_idle(api: &Api, deadline: Option<Instant>) -> Result<(), Faults> {
    let mut said = String::new();
    loop {
        let busy = busy(api).await?;
        if busy.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the daemons are held back by {}: {}",
            count(busy.len(), "BootcNode"),
            some_of(busy.iter().map(String::as_str))
        );
        let Some(left) =
            deadline.and_then(|deadline| deadline.checked_duration_since(Instant::now()))
        else {
            let help = "run this again once no node is staging or rebooting, or pass --force";
            return Err(vec![Diagnostic::error(Code::Held, message).help(help)]);
        };
        if message != said {
            log(&format!("{message}\n"));
            said = message;
        }
        tokio::time::sleep(POLL.min(left)).await;
    }
}
