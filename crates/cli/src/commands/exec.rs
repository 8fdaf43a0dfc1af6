//! `exec`: brings the loader to a program that cannot link it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use bootc_config::internal::flags::{Flags, asks_for_help, go_flag};
use bootc_config::{Resolved, Severity, Source};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::load::LoadArgs;

use crate::judge::Exit;
use crate::print::exec::{cannot_run, lines, not_pinned, origin, say, setting};
use crate::print::log;
use crate::read;
use crate::read::pods::PINNED_VARIABLE;
use crate::snapshot::{COMPONENTS, Component, Faults, Pinned};

const ENVIRONMENT: &str = "Environment:
  BOOTC_CONFIG_PINNED  A file that `install` wrote. Its values are used and no request is made,
                       unless --file, --kubeconfig or --context names another source.";

#[derive(clap::Args)]
#[command(after_help = ENVIRONMENT)]
pub struct Args {
    /// Whose settings to pass
    #[arg(value_parser = component())]
    component: &'static Component,

    /// The program and its arguments, which pass untouched and so win
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    #[command(flatten)]
    load: LoadArgs,
}

fn component() -> impl TypedValueParser<Value = &'static Component> {
    PossibleValuesParser::new(COMPONENTS.iter().map(|component| component.key))
        .try_map(|key| COMPONENTS.iter().find(|it| it.key == key).ok_or("no such component"))
}

/// Returns only if the program was not started.
pub async fn run(args: Args) -> Exit {
    let Some((program, rest)) = args.command.split_first() else { return Exit::CouldNotRun };
    let words: Vec<_> = rest.iter().map(|word| word.to_string_lossy()).collect();
    let ours = if asks_for_help(&words) { Ok(Vec::new()) } else { flags(&args, &words).await };
    let faults = match ours {
        Ok(ours) => {
            vec![cannot_run(program.as_ref(), &Command::new(program).args(ours).args(rest).exec())]
        }
        Err(faults) => faults,
    };
    log(&lines(&faults));
    Exit::of(&faults)
}

/// The flags to put before `words`.
async fn flags(args: &Args, words: &[impl AsRef<str>]) -> Result<Vec<String>, Faults> {
    let flags = Flags::read(words);
    if !flags.misread.is_empty() {
        return Err(flags.misread);
    }
    let resolved = load(args, go_flag(words, "kubeconfig").filter(|path| !path.is_empty())).await?;
    say(&origin(&resolved));
    // The program is the judge of its own arguments.
    let doubts: Faults =
        flags.invalid.iter().map(|it| it.clone().severity(Severity::Warning)).collect();
    log(&lines(resolved.diagnostics.iter().chain(&doubts)));
    let mut ours = Vec::new();
    for field in args.component.fields() {
        for loaded in resolved.settings.iter().filter(|setting| setting.name == field.name) {
            let (value, source) =
                flags.value(field).map_or((loaded.value, loaded.source), |it| (it, Source::Flag));
            setting(field, value, source);
            ours.push(format!("--{}={}", field.flag, loaded.value));
        }
    }
    Ok(ours)
}

/// The settings must come from the cluster that the program is about to use, by its `kubeconfig`.
async fn load(args: &Args, kubeconfig: Option<&str>) -> Result<Resolved, Faults> {
    let pinned = std::env::var_os(PINNED_VARIABLE).filter(|path| !path.is_empty());
    if let Some(path) = pinned.filter(|_| kubeconfig.is_none() && !args.load.names_a_source()) {
        let parse = |_: &str, text: &[u8]| {
            Pinned::parse(&String::from_utf8_lossy(text)).map_err(|it| vec![it])
        };
        let pinned = read::file(Path::new(&path), parse);
        return Ok(pinned
            .map_err(|all| Faults::from_iter(all.into_iter().map(not_pinned)))?
            .resolved());
    }
    let loader =
        kubeconfig.into_iter().fold(args.load.loader(), |loader, path| loader.kubeconfig(path));
    loader.load().await.map_err(|error| error.diagnostics())
}
