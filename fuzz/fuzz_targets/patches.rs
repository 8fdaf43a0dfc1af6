#![no_main]

mod folder;

use bootc_config::Code;
use bootc_config::internal::check::{Fixing, Outcome};
use folder::{CONFIG, Folder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let head = "resources: [a.yaml]\npatches:\n- target: {kind: BootcOperatorConfig}\n  ";
    let kustomizations = [
        bytes.into(),
        format!("{head}path: p").into_bytes(),
        format!("{head}patch: |\n    {}", text.replace('\n', "\n    ")).into_bytes(),
        format!("{head}patch: {}", serde_json::json!(text)).into_bytes(),
    ];
    for kustomization in kustomizations {
        let mut folder =
            Folder::new([("a.yaml", CONFIG), ("kustomization.yaml", &kustomization), ("p", bytes)]);
        let is_broken =
            |it: &Outcome| it.report.diagnostics.iter().any(|it| it.code == Code::Syntax);
        let mut before = folder.check(Fixing::Preview).unwrap();
        folder.0.extend(before.preview.take().unwrap().into_iter().map(|it| (it.path, it.new)));
        // A fix never makes a file unreadable, and leaves nothing for a second fix.
        let after = folder.check(Fixing::Preview).unwrap();
        assert!(is_broken(&before) || !is_broken(&after));
        assert!(after.preview.unwrap().is_empty());
    }
});
