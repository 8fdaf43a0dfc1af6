//! The administrator's limits. They bind the value that a pod gets, wherever that comes from.

use crate::model::{
    CommandLine, Field, INSECURE_REGISTRY, InsecureRegistry, PolicySettings, Source, Value,
};
use crate::report::{Code, Diagnostic, Span};

/// How `value` breaks a limit, if it does. `insecureRegistry: warn` gives a warning.
pub(crate) fn breach(
    field: &Field,
    value: Value,
    source: Source,
    settings: &PolicySettings,
) -> Option<Diagnostic> {
    let (flag, is_flag) = (field.flag, source == Source::Flag);
    let breach = match value {
        Value::Bool(true) if field.name == INSECURE_REGISTRY => {
            let (by, fix) = match is_flag {
                true => (format!(" (--{flag})"), "remove the flag"),
                false => (String::new(), "set it to false"),
            };
            match settings.insecure_registry {
                InsecureRegistry::Allow => return None,
                InsecureRegistry::Warn => Diagnostic::warning(
                    Code::InsecureRegistry,
                    format!(
                        "insecure registries are on{by}, so tags may be resolved over plain HTTP"
                    ),
                )
                .help(format!("{fix} outside development")),
                InsecureRegistry::Deny => Diagnostic::error(
                    Code::InsecureRegistry,
                    format!("the policy's insecureRegistry setting denies insecure registries{by}"),
                )
                .help(fix),
            }
        }
        Value::Bool(_) => return None,
        Value::Duration(duration) => {
            let (_, bounds) = settings.bounds.iter().find(|(own, _)| *own == field)?;
            let (side, bound, fix) = if duration < bounds.min.into() {
                ("below the policy's minimum", bounds.min, "at least")
            } else if duration > bounds.max.into() {
                ("above the policy's maximum", bounds.max, "at most")
            } else {
                return None;
            };
            let (what, unit) = match source {
                Source::Flag => (format!("--{flag}={value}"), "s, or remove the flag"),
                Source::Resource => (duration.as_secs().to_string(), ""),
                Source::Default => (format!("the default {}", duration.as_secs()), ""),
            };
            Diagnostic::error(Code::OutOfRange, format!("{what} is {side} of {bound}"))
                .help(format!("write {fix} {bound}{unit}"))
        }
    };
    Some(breach.path(field.path()))
}

/// The breaches of a container's flags. A flag's last value counts, whether or not it would win.
/// Where a limit binds a value that cannot be read, that gets a warning.
pub(crate) fn of_flags(command: &CommandLine, settings: &PolicySettings) -> Vec<Diagnostic> {
    let (flags, mut found) = (command.flags(), Vec::new());
    for field in command.component.fields() {
        if let Some((_, at)) = flags.uses.iter().rfind(|(own, _)| *own == field)
            && let Some(value) = flags.value(field)
            && let Some(breach) = breach(field, value, Source::Flag, settings)
        {
            found.push(breach.at(Span::new(at.start, at.end)));
        }
        let is_bound = settings.bounds.iter().any(|(own, _)| *own == field)
            || field.name == INSECURE_REGISTRY
                && settings.insecure_registry == InsecureRegistry::Deny;
        if is_bound && let Some(at) = command.unreadable(&flags, field) {
            let message = format!(
                "a variable or a script may set --{}, so its limit went unchecked",
                field.flag
            );
            let warning = Diagnostic::warning(Code::NotRendered, message).path(field.path());
            let help = "write each flag as an argument of its own, with its value in plain text";
            found.push(warning.help(help).at(Span::new(at.start, at.end)));
        }
    }
    found
}

/// The breaches of the defaults, for a cluster that has no configuration and runs `commands`.
/// A default counts unless every container of its component sets the field by a flag.
#[cfg(feature = "manifest")]
pub(crate) fn of_defaults(commands: &[&CommandLine], settings: &PolicySettings) -> Vec<Diagnostic> {
    let is_set = |field: &Field| {
        let mut own = commands.iter().filter(|it| it.component.key == field.section).peekable();
        own.peek().is_some() && own.all(|it| it.flags().uses.iter().any(|(set, _)| *set == field))
    };
    let of = |field: &Field| {
        let fault = breach(field, field.default_value(), Source::Default, settings)?;
        let help = fault.help.as_deref().unwrap_or_default();
        let help = format!("there is no configuration, so add one, and {help}");
        Some(fault.help(help))
    };
    crate::model::FIELDS.iter().filter(|field| !is_set(field)).filter_map(of).collect()
}
