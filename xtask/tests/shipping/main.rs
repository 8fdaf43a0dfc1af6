//! What a release is made of: generated files, the chart, the artifact and the manual.

mod admission_policy;
mod chart;
mod component;
mod cron_job;
mod docs;
mod flags;
mod image;
mod ownership;
mod release;

use bootc_config_testkit::Run;

fn xtask(args: &str) -> std::process::Command {
    let mut command = bootc_config_testkit::tool(env!("CARGO_BIN_EXE_xtask"));
    command.args(args.split_whitespace());
    command
}

/// A copy of the checkout's sources, without what was built.
fn copy_of_checkout() -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    let built = "--exclude=./.git --exclude=./.tools --exclude=target --exclude=node_modules --exclude=./dist --exclude=corpus --exclude='*.wasm'";
    bootc_config_testkit::shell(&format!("tar -c {built} . | tar -x -C \"$0\""))
        .arg(copy.path())
        .ok();
    copy
}

#[test]
fn no_generated_file_has_drifted() {
    xtask("generate --check").ok();
}

#[test]
fn drift_is_noticed() {
    let copy = copy_of_checkout();
    std::fs::write(copy.path().join("deploy/rbac.yaml"), "").unwrap();
    xtask("generate --check --root")
        .arg(copy.path())
        .run()
        .exits(1)
        .says("out of date: deploy/rbac.yaml.");
}
