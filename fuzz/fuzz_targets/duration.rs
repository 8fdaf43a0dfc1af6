#![no_main]

use std::time::Duration;

use bootc_config::Value;
use bootc_config::internal::flags::parse_duration;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(nanos @ 0..) = parse_duration(text) {
        assert_eq!(
            parse_duration(&Value::Duration(Duration::from_nanos(nanos as u64)).to_string()),
            Some(nanos)
        );
    }
});
