//! `resolve`: what the workloads would run with.

use bootc_config::Resolved;
use bootc_config::internal::check::resolve_file;

use super::load::LoadArgs;
use crate::judge::Exit;
use crate::print::exec::origin;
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
    load: LoadArgs,
}

pub async fn run(args: Args) -> Exit {
    let loaded = match args.load.file.clone() {
        // The loader would not read the workloads in it.
        Some(path) => input::read_within(path, args.load.cluster.timeout)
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
