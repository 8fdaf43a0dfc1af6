//! The two things that `rollout` writes on a workload.

use http::StatusCode;
use serde_json::{Value, json};

use crate::read::api::params::{Patch, PatchParams};
use crate::read::api::{Api, Reply, body};
use crate::read::workloads::workloads;
use crate::snapshot::{CHECKSUM, Faults, RESTARTED_FOR, Record, Target, VERIFIED, Workload};

/// Flux removes what a manager called `kubectl` wrote, which would restart the pods again.
const FIELD_MANAGER: &str = "bootc-config-rollout";

/// False if the workload has changed since it was read. So of two runs at once, one restarts it.
pub async fn restart(api: &Api, workload: &Workload, target: &Target) -> Result<bool, Faults> {
    let metadata =
        json!({"resourceVersion": workload.resource_version, "annotations": {CHECKSUM: null}});
    let template = json!({"metadata": {"annotations": {RESTARTED_FOR: target.annotation(workload.generation)}}});
    let reply =
        patch(api, workload, json!({"metadata": metadata, "spec": {"template": template}})).await?;
    match reply.status {
        StatusCode::CONFLICT | StatusCode::NOT_FOUND if !reply.is_page() => Ok(false),
        _ => body(&reply).map(|_| true),
    }
}

/// A record is a fact about the past, so it holds whatever else has changed.
pub async fn record(api: &Api, workload: &Workload, record: &Record) -> Result<(), Faults> {
    let annotations = json!({VERIFIED: record.target.annotation(record.before), CHECKSUM: null});
    body(&patch(api, workload, json!({"metadata": {"annotations": annotations}})).await?).map(drop)
}

async fn patch(api: &Api, Workload { id, .. }: &Workload, patch: Value) -> Result<Reply, Faults> {
    let params =
        PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
    api.send(workloads(id.component, Some(&id.namespace)).patch(
        &id.name,
        &params,
        &Patch::Merge(patch),
    ))
    .await
}
