//! One workload: its account, the flags that shadow the resource, and its stale pods.

use bootc_config::internal::flags::Flags;
use bootc_config::internal::resource::Component;
use bootc_config::internal::text::summary;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Doctor;
use super::access::Access;
use super::finding::{Finding, Status};
use super::resource::Stored;
use crate::api::{Faults, elements};
use crate::shell::word;

pub async fn examine(doctor: &Doctor<'_>, component: &Component, stored: &Stored) -> [Finding; 3] {
    let args = doctor.args;
    let [access_id, flags_id, pods_id] =
        ["access", "flags", "pods"].map(|check| format!("{}-{check}", component.key));
    let path = format!(
        "/apis/apps/v1/namespaces/{}/{}s/{}",
        args.namespace, component.workload_kind, component.workload
    );
    let workload = doctor.api.get::<Value>(&path).await;

    let given =
        if component.key == "daemon" { &args.daemon_account } else { &args.controller_account };
    let own = workload.iter().flatten().next().map(|it| {
        it["spec"]["template"]["spec"]["serviceAccountName"].as_str().unwrap_or("default")
    });
    let account = given.as_deref().or(own).unwrap_or(component.workload);
    let harm = format!("the {} cannot start", component.key);
    let access = Access::ask(doctor, &args.namespace, account, &["list"])
        .await
        .finding(doctor, &access_id, &harm);

    let [flags, pods] = match &workload {
        Err(faults) => [flags_id, pods_id].map(|id| Finding::unknown(&id, faults)),
        Ok(None) => {
            let absent = format!(
                "{}/{} is not deployed in {}",
                component.workload_kind, component.workload, args.namespace
            );
            [flags_id, pods_id].map(|id| Status::Warning.of(&id, &absent))
        }
        Ok(Some(object)) => {
            let workload = Workload { doctor, component, object };
            let pods = workload
                .pods(&pods_id, stored)
                .await
                .unwrap_or_else(|faults| Finding::unknown(&pods_id, &faults));
            [workload.flags(&flags_id), pods]
        }
    };
    [access, flags, pods]
}

struct Workload<'a> {
    doctor: &'a Doctor<'a>,
    component: &'a Component,
    object: &'a Value,
}

impl Workload<'_> {
    /// The position and spec of the container that reads the configuration, among any sidecars.
    fn container(&self) -> (usize, &Value) {
        let containers = &self.object["spec"]["template"]["spec"]["containers"];
        let index = elements(containers)
            .iter()
            .position(|container| container["name"] == "manager" || container["name"] == "daemon");
        (index.unwrap_or(0), &containers[index.unwrap_or(0)])
    }

    fn flags(&self, id: &str) -> Finding {
        let (index, container) = self.container();
        let places = ["command", "args"].into_iter().flat_map(|key| {
            let path =
                move |position| format!("/spec/template/spec/containers/{index}/{key}/{position}");
            elements(&container[key])
                .iter()
                .enumerate()
                .map(move |(position, text)| (path(position), text.as_str().unwrap_or_default()))
        });
        let (places, words): (Vec<_>, Vec<_>) = places.unzip();
        // Under `bootc-config exec`, the program's own arguments follow the first `--`.
        let wrapper = words
            .iter()
            .position(|word| *word == "--")
            .filter(|end| words[..*end].contains(&"exec"));
        let start = wrapper.map_or(0, |end| end + 1);
        let flags = Flags::read(&words[start..]);
        let uses: Vec<_> =
            flags.uses.iter().filter(|(field, _)| field.section == self.component.key).collect();
        if uses.is_empty() {
            return Status::Ok.of(id, "no flag shadows the resource");
        }

        let positions =
            uses.iter().flat_map(|(_, range)| range.clone()).rev().map(|position| start + position);
        let patch: Value = positions
            .flat_map(|at| {
                [
                    json!({"op": "test", "path": places[at], "value": words[at]}),
                    json!({"op": "remove", "path": places[at]}),
                ]
            })
            .collect();
        let Component { workload_kind, workload, .. } = self.component;
        let Doctor { kubectl, args, .. } = self.doctor;
        let fix = format!(
            "{kubectl} -n {} patch {workload_kind} {workload} --type json -p {}",
            args.namespace,
            word(patch.to_string())
        );
        // The kubelet expands `$(NAME)`, so such a value cannot be judged here.
        let broken = flags.invalid.iter().filter(|fault| !fault.message.contains("$("));
        let broken: Vec<_> = flags.misread.iter().chain(broken).cloned().collect();
        let finding = if broken.is_empty() {
            let shadowed: Vec<_> = uses
                .iter()
                .map(|(field, _)| format!("--{} shadows {}", field.flag, field.path()))
                .collect();
            Status::Warning.of(id, shadowed.join(", "))
        } else {
            Status::Fault.of(id, summary(&broken))
        };
        finding
            .help("the fix removes these flags, which restarts the pods with the resource's values")
            .fix(fix)
    }

    async fn pods(&self, id: &str, stored: &Stored) -> Result<Finding, Faults> {
        let edits = stored
            .as_ref()
            .map_err(Clone::clone)?
            .iter()
            .flat_map(|object| elements(&object["metadata"]["managedFields"]));
        let covering = edits.filter(|edit| {
            !edit["fieldsV1"]["f:spec"][format!("f:{}", self.component.key)].is_null()
        });
        let Some(edited) =
            covering.filter_map(|edit| edit["time"].as_str()?.parse::<Timestamp>().ok()).max()
        else {
            return Ok(
                Status::Ok.of(id, format!("no edit of spec.{} is on record", self.component.key))
            );
        };

        let Doctor { api, kubectl, args } = self.doctor;
        let (container, selector) =
            (&self.container().1["name"], selector(&self.object["spec"]["selector"]));
        let (mut running, mut stale) = (0, 0);
        api.each(&format!("/api/v1/namespaces/{}/pods", args.namespace), &selector, |pod: Pod| {
            let statuses =
                pod.status.container_statuses.iter().filter(|status| status.name == *container);
            for started in statuses.filter_map(|status| status.state.running.as_ref()?.started_at) {
                running += 1;
                stale += usize::from(started < edited);
            }
        })
        .await?;
        let message = format!(
            "{stale} of {running} running containers started before the last edit, at {edited}"
        );
        Ok(match stale {
            0 => Status::Ok.of(id, message),
            _ => Status::Warning
                .of(id, format!("{message}, and may have old values"))
                .fix(format!("{kubectl} {}", self.component.restart(&args.namespace))),
        })
    }
}

fn selector(selector: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let labels = selector["matchLabels"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| format!("{key}={}", text(value)));
    let expressions = elements(&selector["matchExpressions"]).iter().map(|expression| {
        let (key, values) = (
            text(&expression["key"]),
            elements(&expression["values"]).iter().map(text).collect::<Vec<_>>(),
        );
        match expression["operator"].as_str() {
            Some("In") => format!("{key} in ({})", values.join(",")),
            Some("NotIn") => format!("{key} notin ({})", values.join(",")),
            Some("DoesNotExist") => format!("!{key}"),
            _ => key,
        }
    });
    labels.chain(expressions).collect::<Vec<_>>().join(",")
}

// Only what the count needs, so that a page takes little memory beyond its bytes.

#[derive(Deserialize)]
struct Pod {
    #[serde(default)]
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Deserialize)]
struct ContainerStatus {
    name: String,
    #[serde(default)]
    state: State,
}

#[derive(Default, Deserialize)]
struct State {
    running: Option<Running>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Running {
    started_at: Option<Timestamp>,
}
