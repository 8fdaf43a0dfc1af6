//! The kinds of diagnostic.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($(#[doc = $doc:literal] $variant:ident = $name:literal,)*) => {
        /// The kind of a diagnostic. Match on this: the wording of messages may change.
        ///
        /// ```
        /// assert_eq!(bootc_config::Code::WrongType.as_str(), "wrong-type");
        /// ```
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
    /// A number is outside the bounds of the schema or of the policy's settings.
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
    /// A template, a variable or a reference stands for values that can be checked only once it is rendered.
    NotRendered = "not-rendered",
    /// bootc-operator's workloads were not found, were found twice, or had to be assumed.
    Workloads = "workloads",
    /// A restart is held back while a node is staging or rebooting.
    Held = "held",
    /// A restarted pod crashed.
    Crashed = "crashed",
    /// Restarted pods do not show which values they run with.
    NoEvidence = "no-evidence",
    /// A key in a file has no value, so it counts as omitted.
    EmptyValue = "empty-value",
    /// A linked folder, a dangling link or a special file was not read.
    Skipped = "skipped",
    /// No cluster in `.bootc-config.yaml` uses a file that holds or patches a configuration.
    Unused = "unused",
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
