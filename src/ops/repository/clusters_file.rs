//! `.bootc-config.yaml`, in which a repository lists its clusters.

use std::path::{Path, PathBuf};

use super::files::{Files, LoadRestrictor, Rendering, STDIN, joined};
use crate::document::manifest::Source;
use crate::document::{Data, Node, unknown_entries};
use crate::ops::file::no_errors;
use crate::report::{Code, Diagnostic, Findings, Severity, escape, join, quote};
use crate::syntax::spelling::among;

/// The clusters that `bootc-config check` gives one verdict each, in a folder's .bootc-config.yaml.
#[derive(Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
pub(crate) struct ClustersFile {
    /// Paths are relative to this file.
    #[cfg_attr(feature = "schema", schemars(length(min = 1)))]
    pub(super) clusters: Vec<ListedCluster>,
}

#[derive(Debug)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(deny_unknown_fields, rename_all = "camelCase"))]
pub(super) struct ListedCluster {
    /// The folder or the file that holds the cluster's manifests.
    pub(super) path: PathBuf,
    /// Render the folder with kustomize: true, or the options to render it with.
    #[cfg_attr(feature = "schema", schemars(with = "Option<Kustomize>"))]
    pub(super) kustomize: Option<Rendering>,
    /// A file of the policy's settings, as for --settings.
    pub(super) settings: Option<PathBuf>,
    /// Fail if the cluster has no configuration.
    #[cfg_attr(feature = "schema", schemars(with = "Option<bool>"))]
    pub(super) require_config: bool,
}

#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "it only describes the two forms")]
enum Kustomize {
    Switch(bool),
    Options(Rendering),
}

impl ClustersFile {
    pub(super) const NAME: &str = ".bootc-config.yaml";

    /// Reads the one in `folder`. Each path in the result exists, and starts from the working folder.
    pub(super) fn read(folder: &Path, files: &dyn Files) -> Result<Self, Vec<Diagnostic>> {
        let path = joined(folder, Self::NAME, files);
        if !files.is_file(&path) {
            let message = format!("{} is no regular file", quote(&path.to_string_lossy()));
            return Err(vec![
                Diagnostic::error(Code::Io, message)
                    .help("list the clusters in a file, or remove it"),
            ]);
        }
        let (name, contents) = files.read(&path)?;
        let (source, mut clusters) =
            (Source::new(&name, &contents).map_err(|fault| vec![fault])?, Vec::new());
        let mut found = source.read(&|_| false, &mut |document, findings| {
            let mut reader = Reader { folder, files, findings };
            clusters.extend(if document.is_null() {
                Vec::new()
            } else {
                reader.clusters(document)
            });
        });
        if found.is_empty() && clusters.is_empty() {
            let fault =
                Diagnostic::error(Code::Required, "the file lists no cluster").path("clusters");
            found = source
                .place(vec![fault.help("write clusters: [{path: FOLDER}], or remove the file")]);
        }
        found
            .iter_mut()
            .flat_map(|it| &mut it.location)
            .for_each(|at| at.path = Some(path.clone()));
        no_errors(found).map(|_| Self { clusters })
    }
}

struct Reader<'r> {
    folder: &'r Path,
    files: &'r dyn Files,
    findings: &'r mut Findings,
}

impl Reader<'_> {
    fn clusters(&mut self, document: &Node<'_>) -> Vec<ListedCluster> {
        self.keys(document, "", &["clusters"]);
        if let Some(list) = document.get("clusters").filter(|it| it.list().is_none()) {
            self.findings.push(
                list.wrong_type("a list")
                    .path("clusters")
                    .help("start each cluster with '- path: '"),
            );
        }
        let items = document.list_at("clusters").iter().enumerate();
        items
            .filter_map(|(index, item)| self.cluster(item, &format!("clusters[{index}]")))
            .collect()
    }

    fn cluster(&mut self, item: &Node<'_>, at: &str) -> Option<ListedCluster> {
        self.keys(item, at, &["path", "kustomize", "settings", "requireConfig"]);
        if item.is_map() && item.get("path").is_none() {
            let fault = Diagnostic::error(Code::Required, "required").path(join(at, "path"));
            self.findings.push(fault.help("name the cluster's folder").at(item.span));
        }
        // With no value, a cluster would silently lose its limits or its rendering.
        for entry in item.entries().iter().filter(|entry| entry.key != "path") {
            if let Some(warning) = entry.emptiness(at) {
                self.findings.push(Diagnostic {
                    message: "the key has no value".into(),
                    ..warning.severity(Severity::Error)
                });
            }
        }
        let kustomize = match item.get("kustomize") {
            Some(options) if options.is_map() => {
                Some(self.rendering(options, &join(at, "kustomize")))
            }
            _ => self.switch(item, at, "kustomize").then(Rendering::default),
        };
        let (settings, require_config) =
            (self.path(item, at, "settings"), self.switch(item, at, "requireConfig"));
        Some(ListedCluster {
            path: self.path(item, at, "path")?,
            kustomize,
            settings,
            require_config,
        })
    }

    fn rendering(&mut self, options: &Node<'_>, at: &str) -> Rendering {
        self.keys(options, at, &["loadRestrictor", "enableHelm"]);
        let restrictor = options.get("loadRestrictor").and_then(|node| {
            self.findings.ok(node.text().and_then(LoadRestrictor::named).ok_or_else(|| {
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("{} is not a choice", node.describe()),
                )
                .path(join(at, "loadRestrictor"))
                .help(format!("write {}", LoadRestrictor::NAMES.join(" or ")))
                .at(node.span)
            }))
        });
        Rendering {
            load_restrictor: restrictor.unwrap_or_default(),
            enable_helm: self.switch(options, at, "enableHelm"),
        }
    }

    fn keys(&mut self, map: &Node<'_>, at: &str, known: &[&str]) {
        if !map.is_map() {
            let help = format!("write an object with {}", known.join(", "));
            self.findings.push(map.wrong_type("an object").path(at).help(help));
        }
        for entry in unknown_entries(map, at, known, None, self.findings) {
            self.findings.push(entry.unknown(at).help(among(&entry.key, known)));
        }
    }

    fn switch(&mut self, map: &Node<'_>, at: &str, key: &str) -> bool {
        let Some(node) = map.get(key) else { return false };
        let Data::Bool(value) = node.data else {
            self.findings.push(
                node.wrong_type("true or false")
                    .path(join(at, key))
                    .help("write true or false, without quotes"),
            );
            return false;
        };
        value
    }

    fn path(&mut self, map: &Node<'_>, at: &str, key: &str) -> Option<PathBuf> {
        let node = map.get(key)?;
        let fault = match node.text().map(|text| (text, joined(self.folder, text, self.files))) {
            None => node.wrong_type("a path").help("put the path in quotes"),
            Some(("", _)) => Diagnostic::error(Code::InvalidValue, "the path is empty")
                .help("write . for this folder"),
            // A file called - is no standard input here.
            Some((_, path))
                if self.files.is_file(&path) || key == "path" && self.files.is_folder(&path) =>
            {
                return Some(if path == Path::new(STDIN) {
                    Path::new(".").join(path)
                } else {
                    path
                });
            }
            Some((text, _)) => {
                let what = if key == "path" { "file or folder" } else { "file" };
                Diagnostic::error(
                    Code::InvalidValue,
                    format!("there is no {what} \"{}\"", escape(text, 1024)),
                )
                .help(format!(
                    "write it from the folder of {}, with / between its parts",
                    ClustersFile::NAME
                ))
            }
        };
        self.findings.push(fault.path(join(at, key)).at(node.span));
        None
    }
}
