#![no_main]

use bootc_config::PolicySettings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The policy and `check --settings` must not read one file in two ways.
    if let (Ok(policy), Ok(check)) =
        (PolicySettings::from_json(bytes), PolicySettings::from_file("a", bytes))
    {
        assert_eq!(policy, check);
    }
});
