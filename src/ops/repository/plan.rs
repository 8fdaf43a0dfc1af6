//! Divides what the user named into clusters.

use std::path::{Path, PathBuf};

use super::clusters_file::ClustersFile;
use super::files::{Files, Rendering, STDIN, kustomization_in};
use super::request::Request;
use crate::ops::check::checker::Options;
use crate::ops::check::pass::start_of;
use crate::ops::settings_file::Limits;
use crate::report::{Code, Diagnostic};
use crate::rules::crd::Crd;

pub(super) struct Cluster {
    /// Never empty. A rendered cluster has just one.
    pub(super) paths: Vec<PathBuf>,
    pub(super) rendering: Option<Rendering>,
    pub(super) options: Options,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) clusters: Vec<Cluster>,
    /// The folders that list their own clusters.
    pub(super) repositories: Vec<PathBuf>,
    /// About the arguments.
    pub(super) warnings: Vec<Diagnostic>,
}

impl Plan {
    pub(super) fn new(request: &Request, files: &dyn Files) -> Result<Self, Vec<Diagnostic>> {
        let (options, mut plan) = (options(request, files)?, Self::default());
        let cluster = |paths: &[PathBuf], rendering| Cluster {
            paths: paths.into(),
            rendering,
            options: options.clone(),
        };
        let is_folder =
            |path: &Path| path != STDIN && files.is_folder(path) && !files.is_excluded(path);
        let (repositories, plain): (Vec<_>, Vec<_>) =
            (request.paths.iter().cloned()).partition(|path| {
                is_folder(path) && files.real(&path.join(ClustersFile::NAME)).is_some()
            });
        plan.clusters.extend(
            plain
                .chunks(if request.each { 1 } else { usize::MAX })
                .map(|paths| cluster(paths, None)),
        );
        plan.clusters.extend(
            request.kustomize.chunks(1).map(|folder| cluster(folder, Some(request.rendering))),
        );
        for folder in &repositories {
            for listed in ClustersFile::read(folder, files)?.clusters {
                let rendering = listed.kustomize.map(|own| Rendering {
                    load_restrictor: own.load_restrictor.max(request.rendering.load_restrictor),
                    enable_helm: own.enable_helm || request.rendering.enable_helm,
                });
                let mut cluster = cluster(&[listed.path], rendering);
                cluster.options.limits.extend(limits(files, listed.settings.as_ref())?);
                cluster.options.require_config |= listed.require_config;
                plan.clusters.push(cluster);
            }
        }
        if !request.kustomize.is_empty() {
            let unrendered = plain
                .iter()
                .filter(|path| is_folder(path))
                .filter_map(|path| kustomization_in(path, files));
            plan.warnings.extend(unrendered.map(|path| not_rendered(&path)));
        }
        Ok(Self { repositories, ..plan })
    }
}

/// The shell makes `-k clusters/*` one folder to render, and others to read.
fn not_rendered(kustomization: &Path) -> Diagnostic {
    let message = "-k renders only the one folder after it, so this one was read as plain files";
    let help = format!("put -k before each folder, or list the clusters in {}", ClustersFile::NAME);
    Diagnostic {
        location: start_of(kustomization),
        ..Diagnostic::warning(Code::NotRendered, message).help(help)
    }
}

fn options(request: &Request, files: &dyn Files) -> Result<Options, Vec<Diagnostic>> {
    let others = request.settings.iter().chain(&request.crd).filter(|path| *path == STDIN);
    if usize::from(request.reads_stdin()) + others.count() > 1 {
        let fault = Diagnostic::error(Code::Io, "standard input cannot be read twice");
        return Err(vec![fault.help("put the settings or the CRD in a file")]);
    }
    Ok(Options {
        limits: Vec::from_iter(limits(files, request.settings.as_ref())?),
        crd: request.crd.as_ref().map(|path| parsed(files, path, Crd::from_file)).transpose()?,
        require_config: request.require_config,
    })
}

fn limits(files: &dyn Files, path: Option<&PathBuf>) -> Result<Option<Limits>, Vec<Diagnostic>> {
    let Some(path) = path else { return Ok(None) };
    let limits = parsed(files, path, Limits::from_file)?;
    Ok(Some(Limits { warnings: in_file(path, limits.warnings), ..limits }))
}

fn parsed<T>(
    files: &dyn Files,
    path: &Path,
    parse: fn(&str, &[u8]) -> Result<T, Vec<Diagnostic>>,
) -> Result<T, Vec<Diagnostic>> {
    let (name, contents) = files.read(path)?;
    parse(&name, &contents).map_err(|faults| in_file(path, faults))
}

fn in_file(path: &Path, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let places = found.iter_mut().flat_map(|it| &mut it.location).filter(|_| path != STDIN);
    places.for_each(|at| at.path = Some(path.into()));
    found
}
