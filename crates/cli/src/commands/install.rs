//! `install`: the init container's job, in an image that has no `cp`.

use std::io;
use std::path::{Path, PathBuf};

use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};

use crate::judge::Exit;
use crate::print::{self, Format, log, print};

#[derive(clap::Args)]
pub struct Args {
    /// The folder, which must exist
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// With json, the copy's path is the value of "path"
    #[arg(short, long, default_value = "text")]
    output: Format,
    /// Where this program is, if the command line says so.
    #[arg(skip)]
    source: Option<PathBuf>,
}

impl Args {
    /// The component of 0.1.0 ran `cp -f /usr/local/bin/bootc-config DIR`. For overlays that still
    /// do, the image has a link to this program called `cp`.
    pub fn of_cp() -> Option<Self> {
        let words: Vec<_> = std::env::args_os().map(PathBuf::from).collect();
        let [program, .., source, folder] = &words[..] else { return None };
        (program.ends_with("cp") && source.ends_with(NAME)).then(|| Self {
            folder: folder.clone(),
            output: Format::Text,
            source: Some(source.clone()),
        })
    }
}

const NAME: &str = "bootc-config";

pub fn run(args: &Args) -> Exit {
    let path = args.folder.join(NAME);
    let faults = Vec::from_iter(copy_to(args, &path).err().map(|error| {
        let message =
            format!("cannot write \"{}\": {error}", escape(&path.to_string_lossy(), 1024));
        Diagnostic::error(Code::Io, message).help("mount a writable volume there")
    }));
    match args.output {
        Format::Json => print(&print::json(
            &serde_json::json!({"path": path.to_string_lossy(), "diagnostics": faults}),
        )),
        Format::Text => log(&print::underlined(&faults)),
    }
    Exit::of(&faults)
}

/// By a rename, since an init container runs again after a reboot, and the old copy may be in use.
fn copy_to(args: &Args, path: &Path) -> io::Result<()> {
    let copy = tempfile::NamedTempFile::new_in(&args.folder)?;
    // A sandbox may have no /proc, so the path that this was started by comes first.
    let started_as =
        std::env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
    std::fs::copy(
        args.source.clone().or(started_as).map_or_else(std::env::current_exe, Ok)?,
        &copy,
    )?;
    copy.as_file().sync_all()?;
    copy.persist(path)?;
    Ok(())
}
