//! The image, as a registry serves it and as a pod runs it.

use std::path::Path;

use bootc_config_testkit::{Cluster, Crd, Registry, Run, poll, root, shell, tool, yaml_documents};
use serde_json::{Value, json};

use crate::xtask;

/// Unpacks this machine's image into `folder`, and returns its configuration.
fn pull(address: &str, folder: &Path) -> Value {
    let (repository, _) = address.split_once('@').unwrap();
    let at =
        |descriptor: &Value| format!("{repository}@{}", descriptor["digest"].as_str().unwrap());
    let manifest = |address: &str| {
        tool("oras").args(["manifest", "fetch", "--plain-http", address]).ok().json()
    };
    let image = manifest(&at(&manifest(address)["manifests"][0]));
    let [layer] = &image["layers"].as_array().unwrap()[..] else { panic!("{image}") };
    let listing = shell(r#"oras blob fetch --plain-http --output - "$0" | tar -xzv -C "$1""#)
        .arg(at(layer))
        .arg(folder)
        .ok()
        .stdout;
    assert_eq!(
        listing.lines().filter(|name| !name.ends_with('/')).collect::<Vec<_>>(),
        ["usr/local/bin/bootc-config", "usr/local/bin/cp"]
    );
    tool("oras")
        .args(["blob", "fetch", "--plain-http", "--output", "-", &at(&image["config"])])
        .ok()
        .json()
}

/// Runs the init and main commands of a release's component, with nothing of this machine in reach.
pub fn the_component_runs(dist: &Path, address: &str) {
    let script = r#"tar -xzf kustomize.tar.gz -C "$1"; cp "$0/tests/operator/workloads.yaml" "$1"; cd "$1"
        echo '{resources: [workloads.yaml], components: [kustomize]}' >kustomization.yaml; kubectl kustomize ."#;
    let [overlay, image, volume] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let objects = yaml_documents(
        &shell(script).arg(root()).arg(overlay.path()).current_dir(dist).ok().stdout,
    );
    let pod = &objects.iter().find(|object| object["kind"] == "DaemonSet").unwrap()["spec"]["template"]
        ["spec"];
    assert_eq!(pod["initContainers"][0]["image"], address);
    assert_eq!(pull(address, image.path())["config"]["User"], "65532:65532");

    let size = image.path().join("usr/local/bin/bootc-config").metadata().unwrap().len();
    assert!(size < 9_500_000, "every pod gets a copy of {size} bytes");

    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("a", poll(45));
    let run = |command: &Value, variables: &Value, mounts: &[(&str, &Path, &str)]| {
        let mut sandbox =
            cluster.pod("bootc-operator", pod["serviceAccountName"].as_str().unwrap());
        for (how, from, to) in mounts {
            sandbox.arg(how).arg(from).arg(to);
        }
        for variable in variables.as_array().into_iter().flatten() {
            sandbox
                .arg("--setenv")
                .args(["name", "value"].map(|key| variable[key].as_str().unwrap()));
        }
        sandbox.arg("--bind").arg(cluster.file("message", "")).arg("/dev/termination-log");
        // A name, to show that the static binary still resolves one.
        sandbox
            .args(["--setenv", "KUBERNETES_SERVICE_HOST", "api.test", "--ro-bind"])
            .arg(cluster.file("hosts", "127.0.0.1 api.test\n"))
            .arg("/etc/hosts");
        sandbox.args(["--setenv", "PATH", "/usr/local/bin", "--remount-ro", "/"]);
        sandbox.args(command.as_array().unwrap().iter().map(|word| word.as_str().unwrap())).run()
    };
    let (usr, copy) = (image.path().join("usr"), volume.path().join("bootc-config"));
    let of_0_1_0 = json!(["cp", "-f", "/usr/local/bin/bootc-config", "/bootc-config/"]);
    for command in [&of_0_1_0, &pod["initContainers"][0]["command"]] {
        std::fs::write(&copy, "left from before a reboot").unwrap();
        run(
            command,
            &pod["initContainers"][0]["env"],
            &[("--ro-bind", &usr, "/usr"), ("--bind", volume.path(), "/bootc-config")],
        )
        .exits(0);
        tool("cmp").arg(&copy).arg(root().join("target/release/bootc-config")).ok();
    }
    // The one static program at hand stands in for the daemon, and names the flag that it is given.
    let mounts = [
        ("--ro-bind", volume.path(), "/bootc-config"),
        ("--ro-bind", &copy, "/usr/local/bin/daemon"),
    ];
    cluster.patch("a", json!({"spec": poll(46)}));
    // The component of 0.1.0 sets no variable, so there `exec` loads for itself.
    for (variables, seconds) in [(&pod["containers"][0]["env"], 45), (&Value::Null, 46)] {
        run(&pod["containers"][0]["command"], variables, &mounts)
            .says(&format!("bootc-config: daemon.statusPollPeriodSeconds={seconds}s (resource)"))
            .says("unexpected argument '--bootc-poll-interval'");
    }
}

#[test]
fn a_binary_that_is_not_static_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(tool("bash").get_program(), folder.path().join("bootc-config-linux-other"))
        .unwrap();
    xtask("image --binaries").arg(folder.path()).run().exits(1).says("it is not static");
}

#[test]
fn each_linux_binary_gets_its_platform_and_the_digest_depends_on_nothing_else() {
    let (registry, folder) = (Registry::start(), tempfile::tempdir().unwrap());
    // Ours, with the machine in its ELF header changed to the other one.
    let mut other = std::fs::read(root().join("target/release/bootc-config")).unwrap();
    other[18] ^= 62 ^ 183;
    for name in ["bootc-config-linux-other", "bootc-config-macos-aarch64"] {
        std::fs::write(folder.path().join(name), &other).unwrap();
    }
    let digest = xtask("image --binaries")
        .arg(folder.path())
        .arg("--output")
        .arg(tempfile::tempdir().unwrap().path())
        .ok()
        .stdout;
    let address = format!("{}/bootc-config-cli@{}", registry.host(), digest.trim());
    xtask(&format!("push --registry {} --binaries", registry.host()))
        .arg(folder.path())
        .ok()
        .says(&address);
    let index = tool("oras").args(["manifest", "fetch", "--plain-http", &address]).ok().json();
    let mut platforms: Vec<_> = index["manifests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["platform"]["architecture"].as_str().unwrap())
        .collect();
    platforms.sort();
    assert_eq!(platforms, ["amd64", "arm64"]);
}
