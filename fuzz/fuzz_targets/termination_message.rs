#![no_main]

use bootc_config::internal::pinned::Pinned;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(pinned) = Pinned::parse(text) {
        assert_eq!(Pinned::parse(&pinned.to_string()), Ok(pinned));
    }
});
