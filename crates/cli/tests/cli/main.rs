//! The release binary, which `make test` builds first.

mod agreement;
mod apply;
mod apply_races;
mod check;
mod check_crd;
mod connections;
mod credentials;
mod doctor;
mod doctor_pods;
mod doctor_policy;
mod init_container;
mod installs;
mod kubectl;
mod limits;
mod rollout;
mod start_up;
mod start_up_faults;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::NamedTempFile;

use bootc_config_testkit::{Cluster, HEAD, Run, root, shell, tool, with_period};

/// With arguments that are parted by spaces.
fn cli(args: &str) -> Command {
    let mut command = tool("bootc-config");
    assert!(Path::new(command.get_program()).starts_with(root()), "run `make build` first");
    command.args(args.split_whitespace());
    command
}

/// The API server's reply to a LIST on a cluster with no configuration.
const EMPTY_LIST: &str =
    r#"{"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfigList", "items": []}"#;

/// A copy of a JSON kubeconfig, after `edit`.
fn edited(kubeconfig: &Path, edit: impl FnOnce(&mut Value)) -> NamedTempFile {
    let mut config = serde_json::from_slice(&std::fs::read(kubeconfig).unwrap()).unwrap();
    edit(&mut config);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{config:#}")).unwrap();
    file
}

/// A folder with these files.
fn tree<'a>(files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

fn cli_on(cluster: &Cluster, args: &str) -> Command {
    cluster.aim(cli(args))
}

#[test]
fn help_needs_no_cluster() {
    for command in ["check", "resolve", "exec", "apply", "rollout", "doctor", "install", "crd"] {
        cli(command).arg("--help").ok().says("Usage:");
    }
    cli("").run().exits(2).says("Exit codes");
    cli("resolve --timeout 10").run().exits(2).says("such as 10s");
}

#[test]
fn a_missing_cluster_is_exit_2_and_still_json() {
    for command in ["resolve", "doctor", "rollout", "apply --replace"] {
        let output =
            cli(command).args(["--output", "json", "--kubeconfig", "missing"]).run().exits(2);
        assert_eq!(output.json()["diagnostics"][0]["code"], "unreachable");
    }
}

#[rstest::rstest]
#[case::a_command("doc", "doctor")]
#[case::a_flag("check --deny", "--deny-warnings")]
#[case::a_component("exec dae", "daemon")]
#[case::a_format("check --output gi", "github")]
fn bash_completes(#[case] typed: &str, #[case] offered: &str) {
    let script = format!(
        "source <(bootc-config completions bash); COMP_WORDS=(bootc-config {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
         $(complete -p bootc-config | grep -o '_[a-z_-]*') bootc-config \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"
         echo \"${{COMPREPLY[@]}}\""
    );
    assert_eq!(shell(&script).ok().stdout.trim(), offered);
}
