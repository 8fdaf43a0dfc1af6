//! Real servers for tests and benchmarks. Each listens on loopback only, and stops when dropped.
//!
//! A helper panics when it cannot do its job, which fails the test that called it.

pub mod cases;
mod cluster;
pub mod docs;
#[cfg(feature = "policy")]
mod embedded;
mod fixtures;
pub mod generate;
mod kubelet;
mod node;
mod pod;
mod policy_server;
mod process;
mod proxy;
mod registry;
mod scripted;
mod shared;
mod tls;
mod webhook;

pub use cluster::{CONFIGS, Cluster, Crd};
#[cfg(feature = "policy")]
pub use embedded::{POLICY, embedded_webhook};
pub use fixtures::{HEAD, config, create, poll, request, update, with_period};
pub use node::{Controllers, Nodes, ago};
pub use policy_server::PolicyServer;
pub use process::{Output, Run, eventually, find_tool, root, shell, tool, yaml_documents};
pub use proxy::Proxy;
pub use registry::Registry;
pub use scripted::{Request, Scripted, respond};
pub use shared::Shared;
pub use tls::Tls;
pub use webhook::scripted_webhook;
