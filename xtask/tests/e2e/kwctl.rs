use bootc_config_testkit::{Registry, Run, docs, tool, yaml_documents};
use serde_json::json;

#[test]
#[ignore = "needs kwctl; run `make e2e-tests`"]
fn inspect_reads_our_annotation_as_it_reads_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let theirs = folder.path().join("theirs.wasm");
    let annotated = tool("kwctl")
        .args(["annotate", "policy.wasm", "-m", "policy-metadata.yml", "-o"])
        .arg(&theirs)
        .ok();
    assert!(!annotated.stderr.contains("not declared"), "{}", annotated.stderr);
    let inspect = |module: &std::path::Path| {
        yaml_documents(&tool("kwctl").args(["inspect", "-o", "yaml"]).arg(module).ok().stdout)
            .remove(0)
    };
    let mut expected = inspect(&theirs);
    expected["annotations"].as_object_mut().unwrap().remove("io.kubewarden.kwctl").unwrap();
    assert_eq!(inspect("annotated-policy.wasm".as_ref()), expected);
}

#[test]
#[ignore = "needs kwctl; run `make e2e-tests`"]
fn each_kwctl_command_prints_what_the_docs_show() {
    assert!(docs::run_transcripts(|command| command.contains("kwctl")) >= 3);
}

#[test]
#[ignore = "needs kwctl; run `make e2e-tests`"]
fn a_module_pulled_by_digest_denies_without_its_grant() {
    let (registry, home) = (Registry::start(), tempfile::tempdir().unwrap());
    let sources = home.path().join("sources.yml");
    std::fs::write(&sources, json!({"insecure_sources": [registry.host()]}).to_string()).unwrap();
    let mut kwctl = tool("kwctl");
    kwctl.env("XDG_CACHE_HOME", home.path()).args([
        "run",
        "--sigstore-trust-config=/dev/null",
        "-r",
        "examples/requests/valid.json",
    ]);
    let output = kwctl.arg("--sources-path").arg(sources).arg(crate::push(&registry)).ok();
    assert_eq!(
        output.says("has not been granted access").says("--allow-context-aware").json()["allowed"],
        false
    );
}
