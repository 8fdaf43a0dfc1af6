//! The one shape of every fault and warning.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::code::Code;
use super::quote::escape;
use super::span::Span;

/// Whether a diagnostic refuses its input. See the example of [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is accepted.
    Warning,
}

/// A place in a file. See the example of [`Diagnostic`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    /// The file's name, as it was given.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// The line of the end.
    pub end_line: usize,
    /// The column just after the last character.
    pub end_column: usize,
    /// The text to put in this place, if the fix is certain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// In Helm's output, the template that its `# Source:` comment names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// Another place that is part of the fault, such as the first of two configurations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related: Option<Box<Location>>,
    /// The printable text of the line, and the bytes of it to underline.
    #[doc(hidden)]
    #[serde(skip)]
    pub excerpt: (String, Range<usize>),
    /// The file itself, if it is on disk. Two files can have one printed name.
    #[cfg(feature = "manifest")]
    #[doc(hidden)]
    #[serde(skip)]
    pub path: Option<std::path::PathBuf>,
}

/// One fault or warning. Text from the input is escaped and cut short wherever it is quoted.
///
/// ```
/// use bootc_config::{Code, Severity, check};
///
/// let fault = &check("kind: Pod\napiVersion: 1", &Default::default()).diagnostics[0];
/// assert_eq!((fault.severity, fault.code), (Severity::Error, Code::WrongType));
/// assert_eq!(fault.location.as_ref().map(|at| at.line), Some(2));
/// assert!(fault.to_string().starts_with("<input>:2:13: [wrong-type] apiVersion: "));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the input is refused.
    pub severity: Severity,
    /// The kind of fault.
    pub code: Code,
    /// The field, such as `spec.daemon.statusPollPeriodSeconds`. Empty when no field is to blame.
    pub path: String,
    /// What is wrong.
    pub message: String,
    /// The fix.
    pub help: Option<String>,
    /// Where, if the input is a file.
    #[serde(flatten)]
    pub location: Option<Box<Location>>,
    #[serde(skip)]
    pub(crate) span: Span,
    #[serde(skip)]
    pub(crate) remedy: Remedy,
}

/// What a rule knows of the way out, before the fault has its place in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// The text around the fault may show a cause.
    #[default]
    Unknown,
    /// The message names the cause, so no other is to be guessed.
    #[cfg(feature = "files")]
    Explained,
    /// What the text is certainly meant to be.
    Replace(Box<Replacement>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Replacement {
    pub(crate) text: String,
    /// A key keeps its quotes, and a value loses them.
    pub(crate) is_key: bool,
}

#[doc(hidden)]
impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            path: String::new(),
            message: message.into(),
            help: None,
            location: None,
            span: Span::default(),
            remedy: Remedy::Unknown,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).severity(Severity::Warning)
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn path(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.span = span;
        self
    }

    pub(crate) fn replace(mut self, text: Option<String>, is_key: bool) -> Self {
        self.remedy = text
            .map_or(self.remedy, |text| Remedy::Replace(Box::new(Replacement { text, is_key })));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line: `file:line:column: [code] path: message (help)`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = &self.location {
            write!(f, "{}:{}:{}: ", escape(&at.file, 1024), at.line, at.column)?;
        }
        write!(f, "[{}] ", self.code)?;
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(f, " ({help})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}
