//! Gathers the files of a release.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::binaries::{self, Binaries};
use crate::generate::{self, catalogue, manifests};
use crate::registry::{MODULE, Registry, digest_of};
use crate::support::{VERSION, copy, json, output, read, read_text, read_yaml, sha256, write};
use crate::{annotate, image, sbom};

const CRATES: [&str; 3] = ["bootc-config", "bootc-config-loader", "bootc-config-cli"];
const CHECKSUMS: &str = "SHA256SUMS";

pub fn run(
    registry: &Registry,
    binaries: &Binaries,
    tag: Option<&str>,
    destination: &Path,
) -> Result<()> {
    versions_agree(tag)?;
    let occupied = destination.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        !occupied || destination.join(CHECKSUMS).exists(),
        "{} holds something other than a release",
        destination.display()
    );
    // Gathered aside, so that a failure leaves no half of a release.
    let staging = tempfile::tempdir_in(
        destination.parent().context("the output has no parent folder")?.join("."),
    )?;
    let dist = staging.path().join("dist");
    gather(registry, binaries, &dist)?;

    let mut sums = Vec::new();
    for entry in dist.read_dir()? {
        let entry = entry?;
        sums.push(format!("{}  {}\n", sha256(&read(entry.path())?), entry.file_name().display()));
    }
    sums.sort();
    write(dist.join(CHECKSUMS), sums.concat())?;
    if occupied {
        std::fs::remove_dir_all(destination)?;
    }
    std::fs::rename(dist, destination)?;
    println!("Release {VERSION} is in {}", destination.display());
    if registry.is_example() {
        eprintln!(
            "warning: it names an example registry, and would stop a policy server. Pass REGISTRY=host/path."
        );
    }
    Ok(())
}

fn versions_agree(tag: Option<&str>) -> Result<()> {
    let mut stated = Vec::new();
    for (file, pointer) in [
        ("deploy/chart/Chart.yaml", "/version"),
        ("deploy/chart/Chart.yaml", "/appVersion"),
        (annotate::METADATA, "/annotations/io.kubewarden.policy.version"),
        ("artifacthub-pkg.yml", "/version"),
        ("pkg/package.json", "/version"),
    ] {
        let version = read_yaml(file)?
            .pointer(pointer)
            .and_then(|version| version.as_str().map(String::from));
        stated.push((format!("{file} at {pointer}"), version.unwrap_or_else(|| "none".into())));
    }
    let binary = output(Command::new(binaries::OWN).arg("--version"))?;
    stated.push((binaries::OWN.into(), binary.trim().trim_start_matches("bootc-config ").into()));
    stated.extend(tag.map(|tag| ("the tag".into(), tag.trim_start_matches('v').into())));
    let others = stated.iter().filter(|(_, version)| version != VERSION);
    let others: Vec<_> = others.map(|(place, version)| format!("{place} has {version}")).collect();
    ensure!(
        others.is_empty(),
        "versions disagree: Cargo.toml has {VERSION}, but {}",
        others.join(", and ")
    );
    Ok(())
}

fn gather(registry: &Registry, binaries: &Binaries, dist: &Path) -> Result<()> {
    let module = registry.by_digest()?;
    for (name, contents) in manifests::plain(&module)? {
        write(dist.join(name), contents)?;
    }
    for (name, schema) in generate::schemas() {
        write(dist.join(name), json(&schema))?;
    }
    write(dist.join("artifacthub-pkg.yml"), catalogue::artifact_hub(registry)?)?;
    sbom::generate(dist)?;
    for file in [MODULE, "LICENSE", "questions-ui.yml"] {
        copy(file, dist.join(file))?;
    }
    copy("pkg/index.html", dist.join("checker.html"))?;
    for (platform, path) in &binaries.0 {
        let binary = dist.join(format!("bootc-config-{platform}"));
        copy(path, &binary)?;
        std::fs::set_permissions(binary, PermissionsExt::from_mode(0o755))?;
    }
    let digest = image::build(binaries, tempfile::tempdir()?.path())?;
    component(&registry.image(), &digest, dist)?;
    // npm and Helm would give their archives the same name.
    let packed = output(
        Command::new("npm").args(["pack", "--silent", "./pkg", "--pack-destination"]).arg(dist),
    )?;
    std::fs::rename(dist.join(packed.trim()), dist.join(format!("bootc-config-js-{VERSION}.tgz")))?;
    chart(&module, &format!("{}@{digest}", registry.image()), dist)?;

    let packages = CRATES.iter().flat_map(|name| ["--package", name]);
    let scratch = tempfile::tempdir()?;
    let options =
        ["package", "--quiet", "--locked", "--no-verify", "--allow-dirty", "--target-dir"];
    output(Command::new("cargo").args(options).arg(scratch.path()).args(packages))?;
    for name in CRATES.map(|name| format!("{name}-{VERSION}.crate")) {
        copy(scratch.path().join("package").join(&name), dist.join(name))?;
    }
    Ok(())
}

fn copy_of(folder: &str) -> Result<tempfile::TempDir> {
    let scratch = tempfile::tempdir()?;
    output(Command::new("cp").args(["-R", folder]).arg(scratch.path()))?;
    Ok(scratch)
}

fn component(image: &str, digest: &str, dist: &Path) -> Result<()> {
    let scratch = copy_of("deploy/kustomize")?;
    let path = scratch.path().join("kustomize/kustomization.yaml");
    write(
        &path,
        read_text(&path)?
            + &format!(
                "images:\n  - name: bootc-config\n    newName: {image}\n    digest: {digest}\n"
            ),
    )?;
    output(
        Command::new("tar")
            .arg("-czf")
            .arg(dist.join("kustomize.tar.gz"))
            .arg("-C")
            .arg(scratch.path())
            .arg("kustomize"),
    )
    .map(drop)
}

fn chart(module: &str, image: &str, dist: &Path) -> Result<()> {
    let scratch = copy_of(manifests::CHART)?;
    let chart = scratch.path().join("chart");
    let mut values = read_text(chart.join("values.yaml"))?;
    for (key, address) in [("module", module), ("  image", image)] {
        let empty = format!("\n{key}: \"\"\n");
        ensure!(
            values.contains(&empty),
            "the chart's values.yaml has no empty {} to fill in",
            key.trim()
        );
        values = values.replace(&empty, &format!("\n{key}: {address}\n"));
    }
    write(chart.join("values.yaml"), values)?;
    // Under `--reuse-values` a template sees only the old values, so NOTES compares them with this.
    write(chart.join("files/module-digest"), digest_of(module))?;
    output(Command::new("helm").arg("package").arg(chart).arg("--destination").arg(dist)).map(drop)
}
