//! Quotes text for the commands that we print.

use std::ffi::OsStr;
use std::path::Path;

/// The flags that aim a printed command at the cluster that this run is about.
pub struct Aim(String);

impl Aim {
    pub fn new(kubeconfig: Option<&Path>, context: Option<&str>) -> Self {
        let kubeconfig = kubeconfig.map(|path| format!(" --kubeconfig {}", word(path)));
        let context = context.map(|name| format!(" --context {}", word(name)));
        Self(kubeconfig.into_iter().chain(context).collect())
    }

    pub fn kubectl(&self) -> String {
        format!("kubectl{}", self.0)
    }

    pub fn ours(&self, command: &str) -> String {
        format!("bootc-config {command}{}", self.0)
    }
}

/// `text` as one word of a POSIX shell, in characters that are safe to print.
pub fn word(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    let printable = text.to_str().filter(|text| is_printable(text));
    if let Some(Ok(quoted)) = printable.map(shlex::try_quote) {
        return quoted.into();
    }
    let octal = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'.' | b'_' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"$(printf '{}')\"", text.as_encoded_bytes().iter().map(octal).collect::<String>())
}

/// Unlike the escape of a single character, that of a string leaves a combining accent alone.
fn is_printable(text: &str) -> bool {
    !text.replace(['\\', '\'', '"'], " ").escape_debug().any(|c| c == '\\')
}
