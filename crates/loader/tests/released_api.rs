//! A program written against the public API of 0.1.0. It must build and pass unchanged in every
//! later release, so add a new file for a newer API.

use std::time::Duration;

use bootc_config::{
    CheckedConfig, Checker, ControllerSpec, DaemonSpec, Period, PolicySettings, Report, Spec, check,
};
use bootc_config_loader::{
    Code, ControllerSettings, DaemonSettings, Diagnostic, Error, Loader, Location, Origin,
    Resolved, Setting, Severity, Source, Value, kube,
};

const MANIFEST: &str = "{apiVersion: node.bootc.dev/v1alpha1, kind: BootcOperatorConfig, metadata: {name: a}, spec: {daemon: {statusPollPeriodSeconds: 45}}}";

fn plain<T: Clone + std::fmt::Debug + Eq + Send + Sync + std::panic::UnwindSafe>(value: T) -> T {
    value
}

#[test]
fn checking() {
    let text = format!("---\n{MANIFEST}");
    let Report { valid, configs, .. } = plain(check(&text, &PolicySettings::default()));
    let CheckedConfig { name, file, spec, .. } = &configs[0];
    let Spec { controller, daemon, .. } = plain(spec.clone());
    let ControllerSpec { allow_insecure_registry, tag_resolution_period_seconds, .. } = controller;
    let DaemonSpec { status_poll_period_seconds, .. } = daemon;
    let period: Period = status_poll_period_seconds.min(tag_resolution_period_seconds);
    assert_eq!((valid, &**name, &**file, allow_insecure_registry), (true, "a", "<input>", false));
    assert_eq!(
        (period.seconds(), Duration::from(period).as_secs(), period.to_string()),
        (45, 45, "45".into())
    );
    assert_eq!(Spec::default().daemon, DaemonSpec::default());

    let settings = plain(PolicySettings::from_json(br#"{"requiredName": "b"}"#).unwrap());
    assert_eq!(PolicySettings::from_file("settings.yaml", b"requiredName: b").unwrap(), settings);
    let mut checker = Checker::new(settings);
    checker.add("a.yaml", text.as_bytes());
    let report = std::thread::spawn(move || checker.finish()).join().unwrap();
    let Diagnostic { severity, code, path, message, help, location, .. } =
        plain(report.diagnostics[0].clone());
    let Location { file, line, column, .. } = *location.unwrap();
    assert_eq!(
        (severity, code, code.as_str()),
        (Severity::Error, Code::RequiredName, "required-name")
    );
    assert_eq!((&*path, &*file, line, column), ("metadata.name", "a.yaml", 2, 83));
    assert!(report.diagnostics[0].to_string().contains(&message) && help.is_some());
    assert_eq!(serde_json::json!(report)["diagnostics"][0]["line"], 2);
}

fn describe(error: &Error) -> String {
    match error {
        Error::Flags { faults, .. } | Error::InvalidFile { faults, .. } => {
            faults[0].code.to_string()
        }
        Error::Invalid { name, faults, .. } => format!("{name} {}", faults.len()),
        Error::NoCluster { source, .. } | Error::Unreachable { source, .. } => source.to_string(),
        Error::TimedOut { deadline, .. } => deadline.as_secs().to_string(),
        Error::Forbidden { message, .. } | Error::Malformed { reason: message, .. } => {
            message.clone()
        }
        Error::Unavailable { status, message, .. } => format!("{status} {message}"),
        Error::Multiple { names, .. } => names.join(" "),
        Error::File { path, source, .. } => format!("{} {:?}", path.display(), source.kind()),
        Error::Unauthenticated | Error::CrdMissing | Error::TooLarge => error.to_string(),
        _ => "newer".into(),
    }
}

#[tokio::test]
async fn loading() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("---\n{MANIFEST}")).unwrap();
    let _with_client: fn(Loader, kube::Client) -> Loader = Loader::client;
    let loader =
        Loader::default().kubeconfig("a").context("b").deadline(Duration::from_secs(60)).retries(1);
    let loaded = loader.clone().file(file.path()).flags(["--allow-insecure-registry"]).load().await;
    let Resolved { config, controller, daemon, settings, diagnostics, .. } = plain(loaded.unwrap());
    let Some(Origin { name, uid: None, generation: None, .. }) = config else { panic!() };
    let ControllerSettings { allow_insecure_registry, tag_resolution_interval, .. } = controller;
    let DaemonSettings { bootc_poll_interval, .. } = daemon;
    assert_eq!((&*name, allow_insecure_registry, diagnostics), ("a", true, vec![]));
    assert_eq!(
        (tag_resolution_interval, bootc_poll_interval.as_secs()),
        (ControllerSettings::default().tag_resolution_interval, 45)
    );
    let Setting { name, value, source, .. } = settings[0];
    assert_eq!(
        (name, value, source),
        ("controller.allowInsecureRegistry", Value::Bool(true), Source::Flag)
    );

    let error = loader.file("missing").load().await.unwrap_err();
    assert_eq!(
        (describe(&error), error.diagnostics()[0].code),
        ("missing NotFound".into(), Code::Io)
    );
    let _boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
}
