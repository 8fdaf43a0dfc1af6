//! `resolve`: what the workloads would run with.

use std::path::PathBuf;
use std::time::Duration;

use bootc_config::Resolved;
use bootc_config::internal::{check::resolve_file, text::escape};

use super::load::LoadArgs;
use crate::judge::Exit;
use crate::print::{self, Format, log, print};
use crate::read::input;

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    /// The workload's own flags, which beat the configuration, and the flags of the workloads in --file
    #[arg(last = true, value_name = "WORKLOAD_FLAGS")]
    flags: Vec<String>,
    #[command(flatten)]
    file: FileArgs,
    #[command(flatten)]
    load: LoadArgs,
}

/// `--file` and `--timeout`, which `LoadArgs` declares. The loader would not read the workloads.
struct FileArgs(Option<(PathBuf, Duration)>);

impl clap::FromArgMatches for FileArgs {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.get_one("file").cloned().zip(matches.get_one("timeout").copied())))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl clap::Args for FileArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}

pub async fn run(args: Args) -> Exit {
    let loaded = match args.file.0 {
        Some((path, timeout)) => input::read_within(path, timeout)
            .await
            .and_then(|(name, text)| resolve_file(&name, &text, &args.flags)),
        None => {
            args.load.loader().flags(args.flags).load().await.map_err(|error| error.diagnostics())
        }
    };
    match (&loaded, args.output) {
        (Ok(resolved), Format::Json) => print(&print::json(resolved)),
        (Err(faults), Format::Json) => print(&print::json(&Resolved::failure(faults))),
        (Err(faults), Format::Text) => log(&print::underlined(faults)),
        (Ok(resolved), Format::Text) => {
            log(&print::underlined(&resolved.diagnostics));
            let mut rows = vec![["SETTING", "VALUE", "SOURCE"].map(String::from)];
            rows.extend(
                resolved
                    .settings
                    .iter()
                    .map(|it| [it.name.into(), it.value.to_string(), it.source.to_string()]),
            );
            print(&format!("{}\n\n{}", origin(resolved), print::table(&rows)));
        }
    }
    loaded.map_or_else(|faults| Exit::of(&faults), |_| Exit::Fine)
}

/// Which configuration was read, in words.
pub fn origin(resolved: &Resolved) -> String {
    let Some(config) = &resolved.config else { return "no configuration".into() };
    let uid = config.uid.iter().map(|uid| format!(", uid {}", escape(uid, 64)));
    let generation =
        config.generation.iter().map(|generation| format!(", generation {generation}"));
    format!(
        "configuration \"{}\"{}",
        escape(&config.name, 253),
        uid.chain(generation).collect::<String>()
    )
}
