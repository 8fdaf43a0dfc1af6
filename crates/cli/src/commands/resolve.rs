//! `resolve`: what the workloads would run with.

use bootc_config::Resolved;
use bootc_config::internal::text::escape;

use super::load::LoadArgs;
use crate::judge::Exit;
use crate::print::{self, Format, log, print};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    /// The workload's own flags, which beat the configuration
    #[arg(last = true, value_name = "WORKLOAD_FLAGS")]
    flags: Vec<String>,
    #[command(flatten)]
    load: LoadArgs,
}

pub async fn run(args: Args) -> Exit {
    let loaded =
        args.load.loader().flags(args.flags).load().await.map_err(|error| error.diagnostics());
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
