//! Runs the real kustomize.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use bootc_config::internal::check::{LoadRestrictor, Rendering};
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};

pub fn render(folder: &Path, how: Rendering) -> Result<Vec<u8>, Diagnostic> {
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
            .args(["--load-restrictor", LoadRestrictor::NAMES[how.load_restrictor as usize]])
            .args(how.enable_helm.then_some("--enable-helm"))
            .arg(Path::new(".").join(folder))
            .stdin(Stdio::null())
            .output()
        {
            Ok(output) if output.status.success() => return Ok(output.stdout),
            Ok(output) => {
                let help = "mend the kustomization; it may need --load-restrictor or --enable-helm, and for other flags, pipe kustomize's output in";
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
