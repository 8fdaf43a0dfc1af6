use bootc_config_host::{Policy, cluster_with};
use bootc_config_testkit::{Output, Registry, Run, cases, root, shell, tool};
use serde_json::Value;

use crate::{copy_of_checkout, xtask};

#[test]
fn the_module_and_the_image_that_a_release_names_can_be_pulled_by_digest_and_run() {
    let (registry, folder) = (Registry::start(), tempfile::tempdir().unwrap());
    let at = format!("--registry {}/policies", registry.host());
    let Output { stdout: pushed, stderr, .. } = xtask(&format!("push {at}")).ok();
    let image = stderr.split_whitespace().last().unwrap();
    let reference = pushed.trim().strip_prefix("registry://").unwrap();
    assert!(reference.contains("/policies/bootc-config@sha256:"), "{reference}");

    let manifest = tool("oras").args(["manifest", "fetch", "--plain-http", reference]).ok().json();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v1+json");
    let layers: Vec<_> =
        manifest["layers"].as_array().unwrap().iter().map(|layer| &layer["mediaType"]).collect();
    assert_eq!(layers, ["application/vnd.wasm.content.layer.v1+wasm"]);
    tool("oras").args(["pull", "--plain-http", reference]).current_dir(&folder).ok();
    let pulled = Policy::load(&folder.path().join("annotated-policy.wasm")).unwrap();
    let request = serde_json::from_str::<Value>(&cases::file("reviews/create-minimal.json"))
        .unwrap()["request"]
        .to_string();
    let beside =
        |name| pulled.validate(request.as_bytes(), b"{}", cluster_with(&[name])).unwrap().accepted;
    assert_eq!([beside("cluster"), beside("other")], [true, false]);

    let dist = folder.path().join("dist");
    xtask(&format!("release {at} --output")).arg(&dist).ok();
    let there = |script: &str| {
        shell(&script.replace("VERSION", env!("CARGO_PKG_VERSION"))).current_dir(&dist).ok()
    };
    there("helm template --kube-version 1.34.3 bootc-config-VERSION.tgz").says(pushed.trim());
    there("tar -xOf bootc-config-VERSION.tgz bootc-config/files/module-digest")
        .says(reference.rsplit('@').next().unwrap());
    there("cat policy.yaml").says(pushed.trim());
    there(
        "cmp annotated-policy.wasm ../annotated-policy.wasm && ./bootc-config-linux-* check operator-config.yaml",
    );
    there("tar -tf bootc-config-js-VERSION.tgz").says("package/bindings_bg.wasm");
    there("tar -tf bootc-config-loader-VERSION.crate").says("LICENSE");
    let checked =
        there("sha256sum --check SHA256SUMS").says("bootcoperatorconfig.schema.json: OK").stdout;
    assert_eq!(checked.lines().count() + 1, dist.read_dir().unwrap().count());
    there(
        "helm template --kube-version 1.34.3 --set rollout.enabled=true bootc-config-VERSION.tgz",
    )
    .says(image);
    crate::image::the_component_runs(&dist, image);

    for (file, direct, indirect, absent) in [
        ("sbom", "clap", "rustls", "wasmtime"),
        ("sbom-policy", "kubewarden-policy-sdk", "strsim", "jsonschema"),
        ("sbom-js", "wasm-bindgen", "granit-parser", "kube"),
    ] {
        let sbom = there(&format!("cat {file}.cdx.json")).json();
        let named = |name: &str| {
            sbom["components"]
                .as_array()
                .unwrap()
                .iter()
                .find(|component| component["name"] == name)
        };
        let own = sbom["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["ref"] == sbom["metadata"]["component"]["bom-ref"]);
        let is_direct = |name| {
            own.unwrap()["dependsOn"].as_array().unwrap().contains(&named(name).unwrap()["bom-ref"])
        };
        assert_eq!(
            (is_direct(direct), is_direct(indirect), named(absent)),
            (true, false, None),
            "{file}"
        );
        assert_eq!(named(direct).unwrap()["hashes"][0]["alg"], "SHA-256");
    }
}

#[test]
fn a_push_may_be_repeated_but_never_moves_a_tag() {
    let (registry, copy) = (Registry::start(), copy_of_checkout());
    std::os::unix::fs::symlink(root().join("target"), copy.path().join("target")).unwrap();
    let push = |path: &str, module: &str| {
        std::fs::write(copy.path().join("annotated-policy.wasm"), module).unwrap();
        xtask(&format!("push --registry {}/{path} --root", registry.host())).arg(copy.path()).run()
    };
    let tag = |name: &str| format!("{}/{name}:v{}", registry.host(), env!("CARGO_PKG_VERSION"));
    let resolve = |name: &str| tool("oras").args(["resolve", "--plain-http", &tag(name)]).run();

    let first = push("a", "one").exits(0).stdout;
    assert_eq!(push("a", "one").exits(0).stdout, first);
    push("a", "two").exits(1).says("a/bootc-config:v").says("already names");
    assert!(first.ends_with(&resolve("a/bootc-config").exits(0).stdout));

    let taken = ["cp", "--from-plain-http", "--to-plain-http"];
    tool("oras").args(taken).args([tag("a/bootc-config"), tag("b/bootc-config-cli")]).ok();
    push("b", "one").exits(1).says("b/bootc-config-cli:v").says("already names");
    resolve("b/bootc-config").exits(1).says("not found");
}

#[test]
fn two_builds_in_different_folders_give_the_same_module() {
    let copy = copy_of_checkout();
    // The link lends it the tools. Its build starts from nothing.
    std::os::unix::fs::symlink(root().join(".tools"), copy.path().join(".tools")).unwrap();
    tool("make").arg("policy.wasm").current_dir(&copy).ok();
    xtask("annotate policy.wasm annotated-policy.wasm --root").arg(copy.path()).ok();
    tool("cmp").arg("annotated-policy.wasm").arg(copy.path().join("annotated-policy.wasm")).ok();
}

#[test]
fn a_release_is_refused_when_versions_disagree_or_its_folder_holds_something_else() {
    let copy = copy_of_checkout();
    std::os::unix::fs::symlink(root().join("target"), copy.path().join("target")).unwrap();
    xtask("release --output src --root")
        .arg(copy.path())
        .run()
        .exits(1)
        .says("something other than a release");
    shell("sed -i 's/^version: .*/version: 9.9.9/' deploy/chart/Chart.yaml")
        .current_dir(&copy)
        .ok();
    let refused = xtask("release --tag v8.8.8 --root").arg(copy.path()).run().exits(1);
    refused.says("Chart.yaml at /version has 9.9.9").says("the tag has 8.8.8");
    assert!(!copy.path().join("dist").exists());
}
