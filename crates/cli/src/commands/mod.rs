//! Each command's arguments, and the few lines that join its steps.

mod apply;
mod check;
mod cluster;
mod doctor;
mod exec;
mod install;
mod load;
mod process;
mod resolve;
mod rollout;

pub use process::prepare;

use clap::{CommandFactory, Parser};

use crate::judge::Exit;
use crate::print::{self, Format, print};

/// Check, resolve, apply and diagnose bootc-operator's BootcOperatorConfig
#[derive(Parser)]
#[command(name = "bootc-config", version, after_help = EXIT_CODES)]
enum Command {
    /// Check manifests offline, as kubectl, the API server and the policy would
    Check(check::Args),
    /// Show what the workloads would run with, and why
    Resolve(resolve::Args),
    /// Load the configuration, then become a workload with its settings as flags
    Exec(exec::Args),
    /// Create or update the one configuration, keeping what is not named
    Apply(apply::Args),
    /// Restart the workloads whose pods run with other values than they would load now
    Rollout(rollout::Args),
    /// Find out whether a cluster is set up right; changes nothing
    Doctor(doctor::Args),
    /// Copy this program into a folder, as an init container does
    Install(install::Args),
    /// Print the CustomResourceDefinition, as JSON for `kubectl apply -f -`
    Crd {
        /// Either way, it is JSON
        #[arg(short, long, default_value = "json")]
        output: Format,
    },
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
        /// With json, the script is the value of "script"
        #[arg(short, long, default_value = "text")]
        output: Format,
    },
}

const EXIT_CODES: &str = "Exit codes:
  0  fine
  1  the configuration or the cluster has a fault
  2  could not run: usage, I/O or the API server";

pub async fn run() -> Exit {
    let command = install::Args::of_cp().map_or_else(Command::parse, Command::Install);
    if matches!(command, Command::Exec(_) | Command::Install(_) | Command::Rollout(_))
        && let Err(error) = process::exit_on_termination()
    {
        print::log(&format!("error: cannot handle signals: {error}\n"));
        return Exit::CouldNotRun;
    }
    match command {
        Command::Check(args) => check::run(args),
        Command::Resolve(args) => resolve::run(args).await,
        Command::Exec(args) => exec::run(args).await,
        Command::Apply(args) => apply::run(args).await,
        Command::Rollout(args) => rollout::run(args).await,
        Command::Doctor(args) => doctor::run(args).await,
        Command::Install(args) => install::run(args).await,
        Command::Crd { .. } => {
            print(&print::json(&bootc_config::internal::schema::crd()));
            Exit::Fine
        }
        Command::Completions { shell, output } => completions(shell, output),
    }
}

fn completions(shell: clap_complete::Shell, format: Format) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "bootc-config", &mut script);
    // For bash, clap_complete spells the hyphen of our name in two ways, and so completes no flag.
    let script = String::from_utf8_lossy(&script).replace("bootc__subcmd__config", "bootc__config");
    match format {
        Format::Text => print(&script),
        Format::Json => print(&print::json(&serde_json::json!({"script": script}))),
    }
    Exit::Fine
}
