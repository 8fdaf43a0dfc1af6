//! `exec`: brings the loader to a program that cannot link it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use std::process::Command;

use bootc_config::internal::flags::{Flags, asks_for_help, go_flag};
use bootc_config::internal::resource::{COMPONENTS, FIELDS};
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic, Severity, Source};
use clap::builder::PossibleValuesParser;

use super::load::LoadArgs;
use super::resolve::origin;
use crate::cluster::evidence::LOG_PREFIX;
use crate::judge::Exit;
use crate::print::log;
use crate::snapshot::Faults;

#[derive(clap::Args)]
pub struct Args {
    /// Whose settings to pass
    #[arg(value_parser = PossibleValuesParser::new(COMPONENTS.iter().map(|component| component.key)))]
    component: String,

    /// The program and its arguments, which pass untouched and so win
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    #[command(flatten)]
    load: LoadArgs,
}

/// Returns only if the program was not started.
pub async fn run(args: Args) -> Exit {
    let Some((program, rest)) = args.command.split_first() else { return Exit::CouldNotRun };
    let words: Vec<_> = rest.iter().map(|word| word.to_string_lossy()).collect();
    let ours = if asks_for_help(&words) { Ok(Vec::new()) } else { load(&args, &words).await };
    let faults = ours.map_or_else(
        |faults| faults,
        |ours| {
            let error = Command::new(program).args(ours).args(rest).exec();
            let message =
                format!("cannot run \"{}\": {error}", escape(&program.to_string_lossy(), 1024));
            vec![
                Diagnostic::error(Code::Io, message)
                    .help("check that it is executable, and on PATH"),
            ]
        },
    );
    faults.iter().for_each(report);
    Exit::of(&faults)
}

/// The flags to put before `words`.
async fn load(args: &Args, words: &[impl AsRef<str>]) -> Result<Vec<String>, Faults> {
    let flags = Flags::read(words);
    if !flags.misread.is_empty() {
        return Err(flags.misread);
    }
    let mut loader = args.load.loader();
    // The settings must come from the cluster that the program is about to use.
    if let Some(path) = go_flag(words, "kubeconfig").filter(|path| !path.is_empty()) {
        loader = loader.kubeconfig(path);
    }
    let resolved = loader.load().await.map_err(|error| error.diagnostics())?;

    log(&format!("{LOG_PREFIX}{}\n", origin(&resolved)));
    resolved.diagnostics.iter().for_each(report);
    // The program is the judge of its own arguments.
    flags.invalid.iter().for_each(|fault| report(&fault.clone().severity(Severity::Warning)));
    let mut ours = Vec::new();
    for (field, setting) in
        FIELDS.iter().zip(&resolved.settings).filter(|(field, _)| field.section == args.component)
    {
        let (value, source) = flags
            .value(field)
            .map_or((setting.value, setting.source), |value| (value, Source::Flag));
        log(&format!("{LOG_PREFIX}{}={value} ({source})\n", field.name));
        ours.push(format!("--{}={}", field.flag, setting.value));
    }
    Ok(ours)
}

/// One line each, since this goes to a pod's log.
fn report(diagnostic: &Diagnostic) {
    log(&format!(
        "{LOG_PREFIX}{}: {diagnostic}\n",
        if diagnostic.is_error() { "error" } else { "warning" }
    ));
}
