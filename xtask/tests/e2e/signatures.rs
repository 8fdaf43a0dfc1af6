use bootc_config_testkit::{PolicyServer, Registry, Run, docs, shell};
use serde_json::json;

#[test]
#[ignore = "needs kwctl and policy-server; run `make e2e-tests`"]
fn kubewarden_loads_the_module_under_the_right_key_and_refuses_it_under_the_wrong_one() {
    let (registry, folder) = (Registry::start(), tempfile::tempdir().unwrap());
    let module = crate::push(&registry);
    for (name, contents) in [
        ("policies.yml", json!({"ours": {"module": module}})),
        ("sources.yml", json!({"insecure_sources": [registry.host()]})),
    ] {
        std::fs::write(folder.path().join(name), contents.to_string()).unwrap();
    }
    let run = |script: &str| {
        let mut shell = shell(script);
        shell
            .current_dir(&folder)
            .env("HOME", folder.path())
            .env("COSIGN_PASSWORD", "")
            .env("MODULE", module.trim_start_matches("registry://"))
            .run()
    };
    let require = docs::block("releasing.md", "Require the signature", "sh")
        .replace("kwctl verify", "kwctl verify --sources-path sources.yml");
    run("cosign generate-key-pair").exits(0);
    let mut push = crate::pushing(&registry);
    push.arg("--key").arg(folder.path().join("cosign.key"));
    let pushed = push.env("HOME", folder.path()).env("COSIGN_PASSWORD", "").ok();
    let verify = docs::block("releasing.md", "Sign", "sh");
    run(&verify).exits(0);
    run(&format!("MODULE={}\n{verify}", pushed.stderr.split_whitespace().last().unwrap())).exits(0);
    run(&require).exits(0);
    assert_eq!(PolicyServer::verifying(folder.path(), "trust.json"), Ok(()));

    run(&format!("rm cosign.*; cosign generate-key-pair\n{require}"))
        .exits(1)
        .says("Image verification failed");
    let log = PolicyServer::verifying(folder.path(), "trust.json").unwrap_err();
    assert!(log.contains("Image verification failed"), "{log}");
    // What the manual warns of.
    assert_eq!(PolicyServer::verifying(folder.path(), "/dev/null"), Ok(()));
}
