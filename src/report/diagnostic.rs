//! The one shape of every fault and warning.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::document::Span;
use crate::limits::MAX_DIAGNOSTICS;

/// Whether a diagnostic refuses its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is accepted.
    Warning,
}

macro_rules! codes {
    ($(#[doc = $doc:literal] $variant:ident = $name:literal,)*) => {
        /// The kind of a diagnostic. Match on this: the wording of messages may change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $doc] $variant,)*
        }

        impl Code {
            /// Every code with its meaning.
            #[doc(hidden)]
            pub const ALL: &[(Code, &str)] = &[$((Code::$variant, $doc),)*];

            /// The name used in JSON and in denials, such as `wrong-type`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// Something that must be present is missing.
    Required = "required",
    /// A value has the wrong type, such as a string or a fraction for a period.
    WrongType = "wrong-type",
    /// A period is outside the bounds of the schema or of the policy's settings.
    OutOfRange = "out-of-range",
    /// A key is misspelt, misplaced or newer than this release.
    UnknownField = "unknown-field",
    /// A key is given twice, so one of its values would be dropped.
    DuplicateKey = "duplicate-key",
    /// The input cannot be read, or kubectl would read only part of it.
    Syntax = "syntax",
    /// There is, or there would be, more than one configuration.
    MultipleConfigs = "multiple-configs",
    /// The input is beyond a limit on size, nesting or aliases.
    TooLarge = "too-large",
    /// A name, label, kind or other text is not one that is allowed.
    InvalidValue = "invalid-value",
    /// A number with a leading zero is read as octal.
    Octal = "octal",
    /// The name is not the one in the policy's `requiredName`.
    RequiredName = "required-name",
    /// `allowInsecureRegistry` is turned on.
    InsecureRegistry = "insecure-registry",
    /// A changed value applies only once a workload restarts.
    RestartRequired = "restart-required",
    /// The policy's settings leave the singleton rule unchecked.
    SingletonUnchecked = "singleton-unchecked",
    /// The policy could not find out which configurations exist.
    LookupFailed = "lookup-failed",
    /// The policy answered a probe, which shows that it is in force.
    Probe = "probe",
    /// A workload's flag is malformed, or Go would misread it.
    InvalidFlag = "invalid-flag",
    /// The cluster does not have the CRD.
    CrdMissing = "crd-missing",
    /// The account lacks a permission.
    Forbidden = "forbidden",
    /// The API server did not accept the credentials.
    Unauthenticated = "unauthenticated",
    /// The deadline passed.
    TimedOut = "timed-out",
    /// There is no usable kubeconfig, or no connection to the API server.
    Unreachable = "unreachable",
    /// A reply is not what an API server sends.
    MalformedReply = "malformed-reply",
    /// The API server failed, or is overloaded.
    Unavailable = "unavailable",
    /// The API server or an admission policy refused a write.
    Denied = "denied",
    /// Someone else is changing or deleting the configuration.
    Conflict = "conflict",
    /// The API server sent a warning.
    ServerWarning = "server-warning",
    /// Part of a backup is left out of a restore.
    NotRestored = "not-restored",
    /// A file could not be read or a program could not be started.
    Io = "io",
    /// The input holds no document at all, as a failed export or render leaves.
    NoInput = "no-input",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file's name, as it was given.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, in characters from 1.
    pub column: usize,
    /// The printable text of the line, and the bytes of it to underline.
    #[doc(hidden)]
    #[serde(skip)]
    pub excerpt: (String, Range<usize>),
}

/// One fault or warning. Text from the input is escaped and cut short wherever it is quoted.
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

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line: `file:line:column: [code] path: message (help)`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = &self.location {
            write!(f, "{}:{}:{}: ", crate::quote::escape(&at.file, 1024), at.line, at.column)?;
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

/// Collects diagnostics. Errors have a bound, and so do warnings of unknown fields, the only
/// kind that can flood. Neither can crowd out the other.
#[derive(Default)]
pub(crate) struct Findings {
    list: Vec<Diagnostic>,
    errors: usize,
    unknown: usize,
}

impl Findings {
    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        let count = match diagnostic.code {
            _ if diagnostic.is_error() => &mut self.errors,
            Code::UnknownField => &mut self.unknown,
            _ => return self.list.push(diagnostic),
        };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.list.push(diagnostic);
        } else if *count == MAX_DIAGNOSTICS + 1 {
            let more = Diagnostic::error(Code::TooLarge, "there is more than can be reported")
                .help("fix the others, then try again");
            self.list.push(more.severity(diagnostic.severity).at(diagnostic.span));
        }
    }

    /// The value, or nothing once its fault is recorded.
    pub(crate) fn ok<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|fault| self.push(fault)).ok()
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Whether looking for more errors is pointless.
    pub(crate) fn is_full(&self) -> bool {
        self.errors > MAX_DIAGNOSTICS
    }

    pub(crate) fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }

    /// `value` if no error was found, or else all that was.
    pub(crate) fn into_result<T>(self, value: T) -> Result<T, Vec<Diagnostic>> {
        if self.errors == 0 { Ok(value) } else { Err(self.list) }
    }
}
