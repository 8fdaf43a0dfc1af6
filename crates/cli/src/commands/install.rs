//! `install`: the init container's job, in an image that has no `cp`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bootc_config_loader::Loader;
use bootc_config_loader::internal::reporting;

use crate::judge::Exit;
use crate::print::exec::{cannot_write, lines, origin, retrying, say};
use crate::print::{self, Format, log, print};
use crate::read::program;
use crate::snapshot::{Faults, Pinned};
use crate::write::volume;

const NAME: &str = "bootc-config";
const PINNED: &str = "pinned.json";
const ENVIRONMENT: &str = "Environment:
  BOOTC_CONFIG_PIN  The container's termination log. If it is set, the configuration is loaded too, and
                    its values are written there and to DIR/pinned.json. So is a failure, to the first.";
/// A node that has just rebooted may have to wait for the API server.
const RETRIES: (u32, Duration) = (30, Duration::from_secs(120));

#[derive(clap::Args)]
#[command(after_help = ENVIRONMENT)]
pub struct Args {
    /// The folder, which must exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// With json, the copy's path is the value of "path"
    #[arg(short, long, default_value = "text")]
    output: Format,
}

impl Args {
    /// The component of 0.1.0 ran `cp -f /usr/local/bin/bootc-config DIR`. For overlays that still
    /// do, the image has a link to this program called `cp`.
    pub fn of_cp() -> Option<Self> {
        let words: Vec<_> = std::env::args_os().map(PathBuf::from).collect();
        let [program, .., source, folder] = &words[..] else { return None };
        (program.ends_with("cp") && source.ends_with(NAME))
            .then(|| Self { folder: folder.clone(), output: Format::Text })
    }
}

pub async fn run(args: Args) -> Exit {
    let path = args.folder.join(NAME);
    let copied =
        program::open().and_then(|program| volume::replace(&args.folder, NAME, 0o755, program));
    let mut faults = Faults::from_iter(copied.err().map(|error| cannot_write(&path, &error)));
    let message =
        std::env::var_os("BOOTC_CONFIG_PIN").filter(|path| !path.is_empty()).map(PathBuf::from);
    if let Some(message) = &message {
        let pinned = if faults.is_empty() { pin(&args.folder).await } else { Err(faults) };
        // The message comes last, so that it never tells of values that are not pinned.
        let written =
            std::fs::write(message, pinned.clone().unwrap_or_else(|faults| lines(faults.first())));
        faults = pinned.err().unwrap_or_default();
        faults.extend(written.err().map(|error| cannot_write(message, &error)));
    }
    match args.output {
        Format::Json => print(&print::json(
            &serde_json::json!({"path": path.to_string_lossy(), "diagnostics": faults}),
        )),
        Format::Text if message.is_some() => log(&lines(&faults)),
        Format::Text => log(&print::underlined(&faults)),
    }
    Exit::of(&faults)
}

async fn pin(folder: &Path) -> Result<String, Faults> {
    let loader = reporting(Loader::new(), retrying).retries(RETRIES.0).deadline(RETRIES.1);
    let resolved = loader.load().await.map_err(|error| error.diagnostics())?;
    say(&origin(&resolved));
    log(&lines(&resolved.diagnostics));
    let pinned = Pinned::from(&resolved).to_string();
    let written = volume::replace(folder, PINNED, 0o644, pinned.as_bytes());
    written.map(|()| pinned).map_err(|error| vec![cannot_write(&folder.join(PINNED), &error)])
}
