//! Turns an admission request into a verdict.

use crate::cluster::rivals;
use crate::cluster::rivals::Cluster;
use crate::document::json::Keep;
use crate::document::limits::MAX_INPUT_BYTES;
use crate::document::{Data, Node, json};
use crate::model::{COMPONENTS, PolicySettings};
use crate::report::{Code, Diagnostic, Findings, summary, warnings};
use crate::rules::spec::{Judged, Rules, required_name};
use crate::rules::workload::Workload;
use crate::syntax::identity::{GROUP, KIND};

/// Marks a dry-run CREATE that the policy denies even when it is valid.
pub const PROBE_ANNOTATION: &str = "bootc-config/probe";

const METADATA: Keep = Keep::only(&[
    ("name", Keep::All),
    ("annotations", Keep::only(&[(PROBE_ANNOTATION, Keep::All)])),
]);
const REQUEST: Keep = Keep::only(&[
    ("kind", Keep::only(&[("group", Keep::All), ("kind", Keep::All)])),
    ("operation", Keep::All),
    ("name", Keep::All),
    ("dryRun", Keep::All),
    ("object", Keep::Keys(&[("metadata", METADATA), ("status", Keep::Nothing)], &Keep::All)),
    (
        "oldObject",
        Keep::Keys(&[("metadata", Keep::Nothing), ("status", Keep::Nothing)], &Keep::All),
    ),
]);
const PAYLOAD: Keep = Keep::only(&[("request", REQUEST), ("settings", Keep::All)]);

/// The answer to a request.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Allowed, with these warnings.
    Allow(Vec<String>),
    /// Denied, with this message.
    Deny(String),
}

/// Judges `{"request": ..., "settings": ...}`, as Kubewarden passes it.
pub fn review(payload: &[u8], cluster: &dyn Cluster) -> Verdict {
    let mut findings = Findings::default();
    if let Err(fault) = examine(payload, cluster, &mut findings) {
        findings.push(fault);
    }
    let denied = findings.errors() > 0;
    let mut found = findings.into_vec();
    if denied {
        found.retain(Diagnostic::is_error);
        return Verdict::Deny(summary(&found));
    }
    Verdict::Allow(warnings(found))
}

fn examine(
    payload: &[u8],
    cluster: &dyn Cluster,
    findings: &mut Findings,
) -> Result<(), Diagnostic> {
    let payload = json::read(payload, MAX_INPUT_BYTES, &PAYLOAD)
        .map_err(|fault| unreadable(fault.code, &fault.message))?;
    let settings = PolicySettings::read(payload.get("settings"), findings);
    if findings.errors() > 0 {
        return Ok(());
    }
    let lacks = |what: &str| unreadable(Code::Syntax, &format!("it has no valid {what}"));
    let request = payload.get("request").ok_or_else(|| lacks("request"))?;
    // The audit scanner puts the kind in `resource` too, so only `kind` can be trusted.
    let kind = request.get("kind").ok_or_else(|| lacks("request.kind"))?;
    let (group, kind) =
        (kind.text_at("group"), kind.text_at("kind").filter(|kind| !kind.is_empty()));
    let workload_kind = match (group, kind) {
        (Some(GROUP), Some(KIND)) => None,
        (None, Some(KIND)) | (_, None) => return Err(lacks("request.kind")),
        (Some("apps"), Some(kind)) if Workload::is_kind(kind) => Some(kind),
        _ => return Ok(()),
    };
    let is_update = match request.text_at("operation") {
        Some("CREATE") => false,
        Some("UPDATE") => true,
        Some("DELETE" | "CONNECT") => return Ok(()),
        _ => return Err(lacks("request.operation")),
    };
    let object = |key| request.get(key).filter(|node| node.is_map());
    let new = object("object").ok_or_else(|| lacks("request.object"))?;
    let stored = object("oldObject").filter(|_| is_update);
    match workload_kind {
        Some(kind) => {
            let Some(new) = Workload::read(new, kind) else { return Ok(()) };
            // One that only now gains the operator's labels is judged as new.
            let stored = stored.and_then(|stored| Workload::read(stored, kind));
            for fault in new.new_faults(stored.as_ref(), &settings) {
                findings.push(fault);
            }
        }
        None if is_update => {
            let rules = Rules { stored, ..Rules::new(&settings) };
            restarts(&rules.judge(new, findings), &settings, findings)
        }
        None => create(request, new, &settings, cluster, findings),
    }
    Ok(())
}

fn unreadable(code: Code, cause: &str) -> Diagnostic {
    Diagnostic::error(code, format!("the request cannot be read: {cause}"))
        .help("send an AdmissionReview as the API server does")
}

fn create(
    request: &Node<'_>,
    object: &Node<'_>,
    settings: &PolicySettings,
    cluster: &dyn Cluster,
    findings: &mut Findings,
) {
    let judged = Rules::new(settings).judge(object, findings);
    let name = object.name().or(request.text_at("name"));
    findings.ok(required_name(object, name, settings));
    if settings.cluster_lookup {
        rivals::admit(name, cluster, findings);
    } else if settings.required_name.is_none() {
        let warning = Diagnostic::warning(
            Code::SingletonUnchecked,
            "the singleton rule went unchecked, as clusterLookup is false",
        );
        findings.push(warning.help("set requiredName, or turn clusterLookup on"));
    }
    restarts(&judged, settings, findings);

    let dry_run = request.get("dryRun").is_some_and(|node| matches!(node.data, Data::Bool(true)));
    let annotations = object.get("metadata").and_then(|metadata| metadata.get("annotations"));
    if dry_run
        && findings.errors() == 0
        && annotations.is_some_and(|map| map.entry(PROBE_ANNOTATION).is_some())
    {
        let answer =
            Diagnostic::error(Code::Probe, "the policy is in force, and would allow this request");
        findings.push(
            answer
                .path("metadata.annotations")
                .help(format!("remove {PROBE_ANNOTATION} for a plain dry run")),
        );
    }
}

fn restarts(judged: &Judged, settings: &PolicySettings, findings: &mut Findings) {
    for component in COMPONENTS {
        let changed = judged.changed.iter().filter(|field| field.section == component.key);
        let keys: Vec<_> = changed.map(|field| field.key).collect();
        if !keys.is_empty() {
            let message = format!("restart the {} to apply {}", component.key, keys.join(", "));
            let warning = Diagnostic::warning(Code::RestartRequired, message);
            findings.push(warning.help(component.restart(&settings.workload_namespace)));
        }
    }
}
