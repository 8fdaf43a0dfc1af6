//! The CRD and the stored configurations.

use bootc_config::Code;
use bootc_config::internal::resource::{CRD_NAME, FIELDS, VERSION};
use bootc_config::internal::stored::{stored_faults, too_many};
use bootc_config::internal::text::{escape, summary};
use serde_json::Value;

use super::Doctor;
use super::finding::{Finding, Status};
use crate::api::{Faults, elements, is_terminating, name_of};
use crate::shell::word;

pub type Stored = Result<Vec<Value>, Faults>;

pub async fn crd(doctor: &Doctor<'_>) -> Finding {
    const ID: &str = "crd";
    let install = format!("bootc-config crd | {} apply -f -", doctor.kubectl);
    let crd: Value = match doctor
        .api
        .get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{CRD_NAME}"))
        .await
    {
        Ok(Some(crd)) => crd,
        Ok(None) => {
            return Status::Fault
                .of(ID, format!("{CRD_NAME} is not installed"))
                .help("the chart installs it; after this fix, give the chart crd.install=false")
                .fix(install);
        }
        Err(faults) => return Finding::unknown(ID, &faults),
    };
    let conditions = elements(&crd["status"]["conditions"]);
    let versions = elements(&crd["spec"]["versions"]);
    if is_terminating(&crd) {
        Status::Fault
            .of(ID, format!("{CRD_NAME} is being deleted"))
            .help("back up the configuration, and install the CRD again once it is gone")
    } else if !conditions
        .iter()
        .any(|condition| condition["type"] == "Established" && condition["status"] == "True")
    {
        let reason = conditions
            .iter()
            .find(|condition| condition["status"] == "False")
            .and_then(|condition| condition["message"].as_str());
        Status::Fault
            .of(
                ID,
                format!(
                    "{CRD_NAME} is not established: {}",
                    escape(reason.unwrap_or("not yet"), 200)
                ),
            )
            .help("remove any other CRD that claims its names")
    } else if !versions
        .iter()
        .any(|version| version["name"] == VERSION && version["served"] == true)
    {
        Status::Fault
            .of(ID, format!("{CRD_NAME} does not serve {VERSION}"))
            .help("set served: true on that version")
    } else {
        Status::Ok.of(ID, format!("{CRD_NAME} is established"))
    }
}

pub fn count(doctor: &Doctor<'_>, stored: &Stored, required_name: Option<&str>) -> Finding {
    const ID: &str = "singleton";
    let mut all: Vec<_> = match stored.as_deref().map_err(Vec::as_slice) {
        Err([fault]) if fault.code == Code::MultipleConfigs => {
            return Status::Fault.of(ID, &fault.message).help("delete all but one");
        }
        Err(faults) => return Finding::unknown(ID, faults),
        Ok([]) => return Status::Ok.of(ID, "no configuration, so the defaults apply"),
        Ok([one]) => {
            return Status::Ok
                .of(ID, format!("one configuration, \"{}\"", escape(name_of(one), 253)));
        }
        Ok(all) => all.iter().collect(),
    };
    let fault =
        too_many(&all.iter().map(|object| name_of(object).into()).collect::<Vec<_>>(), false);
    // The oldest is the one that running pods have read.
    all.sort_by_key(|object| {
        (
            is_terminating(object),
            required_name != Some(name_of(object)),
            object["metadata"]["creationTimestamp"].as_str(),
        )
    });
    let kubectl = &doctor.kubectl;
    let mut steps = Vec::new();
    for object in &all[1..] {
        let target = format!("{CRD_NAME} {}", word(name_of(object)));
        if !is_terminating(object) {
            steps.push(format!("{kubectl} delete {target} --wait=false"));
        }
        if !elements(&object["metadata"]["finalizers"]).is_empty() {
            steps.push(format!("{kubectl} patch {target} --type merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'"));
        }
    }
    let keep = escape(name_of(all[0]), 253);
    Status::Fault
        .of(ID, format!("{}; no workload can start", fault.message))
        .help(format!(
            "the fix keeps \"{keep}\"; first save them all with: {kubectl} get {CRD_NAME} -o yaml"
        ))
        .fix(steps.join(" && "))
}

pub fn values(doctor: &Doctor<'_>, stored: &Stored) -> Finding {
    const ID: &str = "values";
    let all = match stored {
        Ok(all) => all,
        Err(faults) => return Finding::unknown(ID, faults),
    };
    let (mut messages, mut steps, mut status) = (Vec::new(), Vec::new(), Status::Ok);
    for object in all {
        let found = stored_faults(object);
        if !found.is_empty() {
            messages.push(format!("\"{}\": {}", escape(name_of(object), 253), summary(&found)));
        }
        if found.iter().any(|fault| fault.is_error()) {
            status = Status::Fault;
        }
        let bad =
            FIELDS.iter().filter(|field| found.iter().any(|fault| fault.path == field.path()));
        let removals: Vec<_> = bad.map(|field| serde_json::json!({"op": "remove", "path": format!("/spec/{}/{}", field.section, field.key)})).collect();
        if !removals.is_empty() {
            let patch = word(Value::from(removals).to_string());
            steps.push(format!(
                "{} patch {CRD_NAME} {} --type json -p {patch}",
                doctor.kubectl,
                word(name_of(object))
            ));
        }
    }
    match status {
        _ if messages.is_empty() => Status::Ok.of(ID, "no stored value is bad"),
        Status::Ok => Status::Warning
            .of(ID, messages.join("; "))
            .help("the workloads ignore these; they may belong to a newer CRD"),
        _ if steps.is_empty() => {
            status.of(ID, messages.join("; ")).help("repair it with kubectl edit")
        }
        _ => status
            .of(ID, messages.join("; "))
            .help("the fix returns each bad value to its default")
            .fix(steps.join(" && ")),
    }
}
