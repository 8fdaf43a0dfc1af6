//! Checks what the real kustomize makes of a folder.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use bootc_config::internal::check::{Kustomization, Options, Role};
use bootc_config::internal::text::escape;
use bootc_config::{Checker, Code, Diagnostic, Report};

use crate::write::files::Drafts;

pub fn check(folder: &Path, options: &Options, drafts: &mut Drafts) -> Report {
    let rendered = match render(folder) {
        Ok(rendered) => rendered,
        Err(fault) => return Report::failure(vec![fault]),
    };
    let mut checker = Checker::with(options.clone());
    checker.add_as(Role::Named, &format!("<kustomize {}>", folder.display()), rendered);
    let mut all = Vec::new();
    sources(folder, &mut HashSet::new(), &mut all);
    for (path, role) in all {
        // kustomize has just read it. Should we fail to, its faults show the rendered text.
        if let Ok((name, contents)) = drafts.read(&path) {
            checker.add_source(role, &name, contents);
        }
    }
    checker.finish()
}

fn render(folder: &Path) -> Result<Vec<u8>, Diagnostic> {
    let failed = |cause: &str, help: &str| {
        let message = format!(
            "cannot render \"{}\": {}",
            escape(&folder.to_string_lossy(), 1024),
            escape(cause.trim(), 1024)
        );
        Diagnostic::error(Code::Io, message).help(help)
    };
    // kustomize would take anything else for an address to fetch, or for a flag.
    if !folder.is_dir() {
        return Err(failed("it is no folder", "give the folder that holds a kustomization.yaml"));
    }
    for (program, command) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        match Command::new(program)
            .arg(command)
            .arg(Path::new(".").join(folder))
            .stdin(Stdio::null())
            .output()
        {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => {
                let help = "mend the kustomization; if it needs flags, render it yourself and pipe the result in";
                return Err(failed(&String::from_utf8_lossy(&output.stderr), help));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                return Err(failed(&format!("{program}: {error}"), "check that it is executable"));
            }
        }
    }
    Err(failed("neither kustomize nor kubectl is on PATH", "install one of them"))
}

/// The local files that a folder is rendered from, in the order in which they apply.
fn sources(folder: &Path, visited: &mut HashSet<PathBuf>, all: &mut Vec<(PathBuf, Role)>) {
    let mut candidates = Kustomization::FILE_NAMES.iter().map(|name| joined(folder, name));
    let Some(path) = candidates.find(|path| path.is_file()) else { return };
    let (Ok(real), Ok((_, contents))) = (path.canonicalize(), crate::read::input::read(&path))
    else {
        return;
    };
    if !visited.insert(real) {
        return;
    }
    let Kustomization { resources, patches } = Kustomization::read(&contents);
    for resource in resources.iter().map(|resource| joined(folder, resource)) {
        if resource.is_file() {
            all.push((resource, Role::Patch { targets_us: false }));
        } else {
            sources(&resource, visited, all);
        }
    }
    let patches = patches
        .into_iter()
        .map(|(patch, targets_us)| (joined(folder, &patch), Role::Patch { targets_us }));
    all.extend(patches.filter(|(path, _)| path.is_file()).chain([(path, Role::Kustomization)]));
}

/// `base/a.yaml` rather than `overlays/edge/../../base/a.yaml`, where both are one file.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    let (long, mut short) = (folder.join(relative), PathBuf::new());
    for part in long.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    if short.canonicalize().ok() == long.canonicalize().ok() { short } else { long }
}
