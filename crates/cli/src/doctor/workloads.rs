//! One component: where it is deployed, its account, and the flags that shadow the resource.

use bootc_config::internal::installed::Crd;
use bootc_config::internal::resource::Component;
use bootc_config::internal::text::summary;
use serde_json::{Value, json};

use super::finding::{Finding, Status, of_access};
use super::{Doctor, pods};
use crate::cluster::access::Access;
use crate::cluster::workloads::{Found, Workload};
use crate::print::shell::word;

pub async fn examine(doctor: &Doctor<'_>, component: &'static Component) -> Vec<Finding> {
    let Doctor { api, args, kubectl, .. } = doctor;
    let [access_id, flags_id, pods_id] =
        ["access", "flags", "pods"].map(|check| format!("{}-{check}", component.key));
    let found = Found::search(api, component, args.namespace.as_deref()).await;
    let given =
        if component.key == "daemon" { &args.daemon_account } else { &args.controller_account };
    let access = async |namespace: &str, account: &str| {
        let access =
            Access::ask(api, namespace, given.as_deref().unwrap_or(account), &["list"]).await;
        of_access(&access_id, &access, &format!("the {} cannot start", component.key), kubectl)
    };

    let status = if found.is_blind() { Status::Unknown } else { Status::Warning };
    let mut parts = Vec::from_iter(found.remark().map(|remark| status.of("workloads", remark)));
    if let Some(remark) = found.remark().filter(|_| found.workloads.is_empty()) {
        let finding = access(found.assumed_namespace(), component.workload).await;
        parts.push(match given {
            Some(_) => finding,
            None => finding
                .assuming("this account is assumed, as no workload was seen", found.is_blind()),
        });
        parts.extend([&flags_id, &pods_id].map(|id| status.of(id, &remark)));
    }
    for workload in &found.workloads {
        let mut own = vec![flags(&flags_id, workload, doctor.crd.as_ref(), kubectl)];
        if doctor.wants(&pods_id) {
            own.extend(pods::examine(doctor, &pods_id, workload).await);
        }
        let is_one_of_several = found.workloads.len() > 1;
        parts.extend(own.into_iter().map(|part| {
            if is_one_of_several { part.assuming(&workload.to_string(), false) } else { part }
        }));
        parts.push(Status::Ok.of("workloads", workload.to_string()));
        parts.push(access(&workload.namespace, &workload.account).await);
    }
    parts
}

fn flags(id: &str, workload: &Workload, crd: Option<&Crd>, kubectl: &str) -> Finding {
    let mut uses = workload.flags().uses;
    uses.retain(|(field, _)| field.section == workload.component.key);
    if uses.is_empty() {
        return Status::Ok.of(id, "no flag competes with the resource");
    }
    let ((index, container), words) = (&workload.container, workload.words());
    let in_command = container.command.as_ref().map_or(0, Vec::len);
    let positions = uses
        .iter()
        .flat_map(|(_, range)| range.clone())
        .rev()
        .map(|position| workload.program_start() + position);
    let removal = |at: usize| {
        let (list, position) =
            at.checked_sub(in_command).map_or(("command", at), |position| ("args", position));
        let path = format!("/spec/template/spec/containers/{index}/{list}/{position}");
        [
            json!({"op": "test", "path": path, "value": words[at]}),
            json!({"op": "remove", "path": path}),
        ]
    };
    let patch = word(positions.flat_map(removal).collect::<Value>().to_string());

    let (broken, flags_win) = (workload.broken_flags(), crd.is_some_and(Crd::is_implemented));
    let overlaps = uses.iter().map(|(field, _)| match flags_win {
        true => format!("--{} shadows {}", field.flag, field.path()),
        false => format!("--{} and {} set the same thing, and which of them counts depends on this version of bootc-operator", field.flag, field.path()),
    });
    let finding = match broken.is_empty() {
        true => Status::Warning.of(id, overlaps.collect::<Vec<_>>().join(", ")),
        false => Status::Fault.of(id, summary(&broken)),
    };
    finding
        .help("the fix removes these flags, which restarts the pods with the resource's values")
        .fix(format!("{} --type json -p {patch}", workload.command(kubectl, "patch")))
}
