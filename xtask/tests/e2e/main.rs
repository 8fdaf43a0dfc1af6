//! With Kubewarden's real programs. `make e2e-tests` runs these.

#[path = "../shipping/flags.rs"]
mod flags;
mod kwctl;
mod release;
mod signatures;
mod stack;

use bootc_config_testkit::{Registry, Run, tool};

/// Pushes the module, and returns its address by digest.
fn push(registry: &Registry) -> String {
    pushing(registry).ok().stdout.trim().into()
}

fn pushing(registry: &Registry) -> std::process::Command {
    let mut xtask = tool(env!("CARGO_BIN_EXE_xtask"));
    xtask.args(["push", "--registry", &registry.host()]);
    xtask
}
