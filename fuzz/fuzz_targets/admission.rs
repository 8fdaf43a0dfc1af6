#![no_main]

use bootc_config::internal::admission::{Cluster, Verdict, review};
use bootc_config::internal::stored::config_in_list;

struct Reply<'a>(&'a [u8]);

impl Cluster for Reply<'_> {
    fn list(&self) -> Result<Vec<u8>, String> {
        Ok(self.0.into())
    }

    fn exists(&self, name: &str) -> Result<bool, String> {
        if name.len() == 3 { Err(name.into()) } else { Ok(name.len().is_multiple_of(2)) }
    }
}

// The input is a payload, then a zero byte, then the host's reply to a LIST.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let (payload, reply) = (parts.next().unwrap(), parts.next().unwrap_or(br#"{"items": []}"#));
    let is_json = |bytes| serde_json::from_slice::<&serde_json::value::RawValue>(bytes).is_ok();
    let said = match review(payload, &Reply(reply)) {
        Verdict::Deny(message) => message,
        Verdict::Allow(warnings) => {
            assert!(is_json(payload));
            warnings.concat()
        }
    };
    assert!(said.len() <= 4096 && !said.contains(char::is_control));
    assert!(config_in_list(reply).is_err() || is_json(reply));
});
