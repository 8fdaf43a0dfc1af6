//! With Kubewarden's real programs. `make e2e-tests` runs these.

mod kwctl;
mod release;
mod signatures;
mod stack;

use bootc_config_testkit::{Registry, Run, tool};

/// Pushes the module, and returns its address by digest.
fn push(registry: &Registry) -> String {
    tool(env!("CARGO_BIN_EXE_xtask"))
        .args(["push", "--registry", &registry.host()])
        .ok()
        .stdout
        .trim()
        .into()
}
