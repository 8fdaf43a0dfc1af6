//! The loader, against a real API server and a scripted one.

mod faults;
mod real;

use bootc_config_loader::{Error, Loader, Resolved, Source};

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

fn load(loader: Loader) -> Result<Resolved, Error> {
    let runtime = runtime();
    // Spawned, to show that the future is `Send`.
    runtime.block_on(runtime.spawn(async move { loader.load().await })).unwrap()
}

fn sources(resolved: &Resolved) -> Vec<Source> {
    let known = [
        "controller.allowInsecureRegistry",
        "controller.tagResolutionPeriodSeconds",
        "daemon.statusPollPeriodSeconds",
    ];
    resolved
        .settings
        .iter()
        .filter(|setting| known.contains(&setting.name))
        .map(|setting| setting.source)
        .collect()
}

#[test]
fn a_file_stands_in_for_the_cluster() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let from = |text: &str| {
        std::fs::write(&file, text).unwrap();
        load(Loader::new().file(file.path()).flags(["--tag-resolution-interval=1500ms"]))
    };
    let manifest = &(bootc_config_testkit::with_period("45") + "    newer: 1\n");
    let resolved = from(manifest).unwrap();
    assert_eq!(sources(&resolved), [Source::Default, Source::Flag, Source::Resource]);
    assert_eq!(
        (
            resolved.controller.tag_resolution_interval.as_millis(),
            resolved.daemon.bootc_poll_interval.as_secs()
        ),
        (1500, 45)
    );
    assert_eq!(resolved.diagnostics[0].path, "spec.daemon.newer");
    assert_eq!(
        from("{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": []}").unwrap().config,
        None
    );
    for bad in [String::new(), manifest.replace("45", "0"), format!("{manifest}---\n{manifest}")] {
        assert!(matches!(from(&bad), Err(Error::InvalidFile { .. })));
    }
    assert!(matches!(load(Loader::new().file("missing.yaml")), Err(Error::File { .. })));
}

#[test]
fn a_flag_that_go_would_misread_is_refused_before_any_request() {
    let error =
        load(Loader::new().kubeconfig("missing").flags(["--allow-insecure-registry", "false"]))
            .unwrap_err();
    assert!(
        matches!(error, Error::Flags { .. })
            && format!("{error:?}").contains("write --allow-insecure-registry=false"),
        "{error}"
    );
}

#[test]
fn the_docs_show_the_compiled_example() {
    let example = include_str!("../../examples/daemon.rs").split_once("\n\n").unwrap().1;
    assert!(include_str!("../../src/lib.rs").replace("//! ", "").contains(example));
    assert!(include_str!("../../../../docs/workloads.md").contains(example));
}
