//! What the pods of a rendered cluster would get.

use super::file::{config_in_file, no_errors};
use super::resolve::{Resolved, resolve};
use super::workloads;
use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::{FIELDS, Field, Flags, PolicySettings, Value};
use crate::report::{Code, Diagnostic, Findings, Severity};
use crate::rules::objects;

/// Lays `words` over the flags of the workloads in a file, and those over its configuration.
pub fn resolve_file(
    file: &str,
    contents: &[u8],
    words: &[String],
) -> Result<Resolved, Vec<Diagnostic>> {
    let given = Flags::read(words).checked()?;
    let config = config_in_file(file, contents)?;
    let source = Source::new(file, contents).map_err(|fault| vec![fault])?;
    let mut stated = Stated { given: &given, values: Vec::new() };
    let is_other = |item: &Node<'_>| workloads::read(item).is_none();
    let warnings = no_errors(source.read(&is_other, &mut |document, findings| {
        objects::each(document, findings, &mut |object, _, findings| stated.add(object, findings));
    }))?;
    let word = |field: &Field| {
        let value = given.value(field).or(stated.of(field).flatten())?;
        Some(format!("--{}={value}", field.flag))
    };
    let flags = Flags::read(&FIELDS.iter().filter_map(word).collect::<Vec<_>>());
    let mut resolved = resolve(config.as_ref(), &flags);
    resolved.diagnostics.extend(warnings);
    Ok(resolved)
}

/// What the workloads' flags say of each field that is not `given`.
struct Stated<'f> {
    given: &'f Flags,
    values: Vec<(&'static Field, Option<Value>)>,
}

impl Stated<'_> {
    fn of(&self, field: &Field) -> Option<Option<Value>> {
        self.values.iter().find(|(own, _)| *own == field).map(|(_, value)| *value)
    }

    fn add(&mut self, object: &Node<'_>, findings: &mut Findings) {
        let Some(workload) = workloads::read(object) else { return };
        let faults = workload.faults(&PolicySettings::lenient());
        faults.into_iter().filter(Diagnostic::is_error).for_each(|fault| findings.push(fault));
        let (flags, place) =
            (workload.command.flags(), object.at(&["metadata", "name"]).unwrap_or(object).span);
        let variables = workload.command.variables(&flags);
        for field in workload.command.component.fields().filter(|it| self.given.value(it).is_none())
        {
            let (flag, value) = (field.flag, flags.value(field));
            let fault = match self.of(field) {
                _ if workload.command.unreadable(&flags, field).is_some() => {
                    let message = format!("a variable or a script may set --{flag}");
                    let is_certain = variables.contains(&field);
                    let severity = if is_certain { Severity::Error } else { Severity::Warning };
                    self.values.extend(self.of(field).is_none().then_some((field, value)));
                    Diagnostic::error(Code::NotRendered, message).severity(severity)
                }
                Some(earlier) if earlier != value => Diagnostic::error(
                    Code::Workloads,
                    format!("this workload and an earlier one differ in --{flag}"),
                ),
                Some(_) => continue,
                None => {
                    self.values.push((field, value));
                    continue;
                }
            };
            findings.push(
                fault
                    .path(field.path())
                    .help(format!("give the value to use: -- --{flag}=VALUE"))
                    .at(place),
            );
        }
    }
}
