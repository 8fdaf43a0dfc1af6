//! `check` on 20,000 manifests, by processor time, beside grep and kubeconform.

use std::path::Path;
use std::time::Duration;

use bootc_config_testkit::{Run, find_tool, root, shell, with_period};

use crate::ratio;

fn manifest(index: usize) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web-{index}\n  labels: {{app: web-{index}, team: shop}}\nspec:\n  replicas: 2\n  \
         selector:\n    matchLabels: {{app: web-{index}}}\n  template:\n    metadata:\n      labels: {{app: web-{index}}}\n    spec:\n      containers:\n      \
         - name: web\n        image: example.com/web:1.{index}\n        args: [--port=8080, --verbose]\n        ports:\n        - containerPort: 8080\n        \
         resources:\n          limits: {{cpu: 500m, memory: 128Mi}}\n"
    )
}

/// The median of user and system time together, with the commands taking turns.
fn processor_times<const N: usize>(
    folder: &Path,
    rounds: usize,
    commands: [&str; N],
) -> [Duration; N] {
    let time = |command: &str| {
        let output = shell(&format!("TIMEFORMAT='%3U %3S'; time {command} >output"))
            .env("LC_ALL", "C")
            .current_dir(folder)
            .ok();
        output
            .stderr
            .split_whitespace()
            .map(|seconds| Duration::from_secs_f64(seconds.parse().unwrap()))
            .sum::<Duration>()
    };
    let all: Vec<_> = (0..=rounds).map(|_| commands.map(time)).skip(1).collect();
    std::array::from_fn(|index| {
        *all.iter().map(|round| round[index]).collect::<Vec<_>>().select_nth_unstable(rounds / 2).1
    })
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let manifests: Vec<_> = (1..20_000).map(manifest).chain([with_period("60")]).collect();
    manifests
        .iter()
        .enumerate()
        .for_each(|(index, text)| write(&format!("tree/app-{}/{index}.yaml", index / 20), text));
    write("stream.yaml", &manifests.join("---\n"));
    write(
        "schemas/bootcoperatorconfig.json",
        &std::fs::read_to_string(root().join("schemas/bootcoperatorconfig.schema.json")).unwrap(),
    );

    let [tree, stream] = [
        "bootc-config check --require-config tree",
        "bootc-config check --require-config stream.yaml",
    ];
    let [ours, grep] =
        processor_times(folder.path(), 15, [tree, "grep -rliF BootcOperatorConfig tree"]);
    ratio("`check` on 20,000 manifests in folders, beside `grep -rliF`", ours, grep, Some(1.2));
    if find_tool("kubeconform").is_none() {
        return println!(
            "| The same, beside kubeconform | not run: kubeconform is not on PATH | | |"
        );
    }
    let peer = |input| {
        format!(
            "kubeconform -ignore-missing-schemas -schema-location 'schemas/{{{{.ResourceKind}}}}.json' {input}"
        )
    };
    let times =
        processor_times(folder.path(), 3, [tree, &peer("tree"), stream, &peer("stream.yaml")]);
    ratio("The same, beside kubeconform", times[0], times[1], Some(0.05));
    ratio("The same as one stream, beside kubeconform", times[2], times[3], Some(0.14));
}
