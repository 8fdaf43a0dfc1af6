//! The one configuration in a file, for the loader and for `apply`.

use crate::cluster::stored::Config;
use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::{COMPONENTS, PolicySettings};
use crate::report::{Code, Diagnostic, Findings, Location, escape, quote};
use crate::rules::spec::{Judged, Rules};
use crate::rules::{duplicates, metadata, objects, singleton};
use crate::syntax::identity::KIND;

/// The file name of text that has none, such as standard input.
pub const UNNAMED_INPUT: &str = "<input>";

/// The configuration in a file that stands in for a cluster, if it holds one.
pub fn config_in_file(file: &str, contents: &[u8]) -> Result<Option<Config>, Vec<Diagnostic>> {
    let mut config = None;
    let warnings = with_config(file, contents, &mut |object, judged, findings| {
        metadata::require_name(object, findings);
        config = Some(Config::new(object, judged));
    })?;
    Ok(config.map(|config| Config { warnings, ..config }))
}

/// Calls `visit` on the configuration in a file, if there is one, and returns the warnings.
pub(crate) fn with_config(
    file: &str,
    contents: &[u8],
    visit: &mut dyn FnMut(&Node<'_>, Judged, &mut Findings),
) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let source = Source::new(file, contents).map_err(|fault| vec![fault])?;
    let (settings, mut first, mut is_empty) = (PolicySettings::lenient(), First::default(), true);
    let found = source.read(&objects::is_irrelevant, &mut |document, findings| {
        is_empty &= document.is_null();
        objects::each(document, findings, &mut |object, is_ours, findings| {
            if is_ours && !findings.is_full() {
                visit(object, examine(object, Rules::new(&settings), findings), findings);
                findings.ok(first
                    .or_refuse(object, &source)
                    .map_err(|fault| fault.help("merge them into one")));
            }
        });
    });
    let warnings = no_errors(found)?;
    if is_empty {
        let fault = Diagnostic::error(
            Code::NoInput,
            format!("{} holds no document, and so no {KIND}", escape(file, 1024)),
        );
        return Err(vec![
            fault
                .help("check the command that wrote it; an empty List stands for no configuration"),
        ]);
    }
    Ok(warnings)
}

pub(crate) fn no_errors(found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    if found.iter().any(Diagnostic::is_error) { Err(found) } else { Ok(found) }
}

/// The name and place of a cluster's first configuration.
#[derive(Debug, Default)]
pub(crate) struct First(pub(crate) Option<(String, Box<Location>)>);

impl First {
    /// Records `object` as the first, or else refuses it as a second.
    pub(crate) fn or_refuse(
        &mut self,
        object: &Node<'_>,
        source: &Source<'_>,
    ) -> Result<(), Diagnostic> {
        let name = object.name().map_or_else(|| "one with no name".into(), quote);
        let span =
            object.get("metadata").and_then(|metadata| metadata.get("name")).unwrap_or(object).span;
        let Some((first, at)) = &self.0 else {
            self.0 = source.locate(span).map(|at| (name, at));
            return Ok(());
        };
        let place = match at.file == source.file {
            true => format!("on line {}", at.line),
            false => format!("in {}:{}:{}", escape(&at.file, 1024), at.line, at.column),
        };
        let location =
            Some(Box::new(Location { related: Some(at.clone()), ..Location::default() }));
        Err(Diagnostic {
            location,
            ..singleton::second(&format!("{name} is a second, after {first} {place}")).at(span)
        })
    }
}

/// The rules that hold for a configuration in any file.
pub(crate) fn examine(object: &Node<'_>, rules: Rules<'_, '_>, findings: &mut Findings) -> Judged {
    duplicates::check(object, "", findings);
    metadata::check(object, findings);
    empty_values(object, findings);
    rules.judge(object, findings)
}

/// Warns of each section and field that is written with no value.
pub(crate) fn empty_values(object: &Node<'_>, findings: &mut Findings) {
    let Some(spec) = object.get("spec") else { return };
    for component in COMPONENTS {
        let Some(section) = spec.entry(component.key) else { continue };
        let fields = component
            .fields()
            .filter_map(|field| section.value.entry(field.key)?.emptiness(component.path));
        section
            .emptiness("spec")
            .into_iter()
            .chain(fields)
            .for_each(|warning| findings.push(warning));
    }
}
