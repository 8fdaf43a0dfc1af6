#![no_main]

use bootc_config::PolicySettings;
use bootc_config::internal::check::CHART_VALUES;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (policy, check) = (PolicySettings::from_json(bytes), PolicySettings::from_file("a", bytes));
    // A file may also be YAML, a manifest or chart values. Bare settings in JSON must get one verdict.
    let other_forms = [CHART_VALUES, &["kind", "bootc-config"]].concat();
    let Ok(serde_json::Value::Object(map)) = serde_json::from_slice(bytes) else { return };
    // kubectl looks for the brace in the first 4 KiB only, and reads anything else as YAML.
    if bytes.starts_with(b"{") && !other_forms.iter().any(|key| map.contains_key(*key)) {
        assert_eq!(policy.ok(), check.ok());
    }
});
