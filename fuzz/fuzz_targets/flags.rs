#![no_main]

use bootc_config::Value;
use bootc_config::internal::flags::{Flags, asks_for_help, go_flag, resolve};

libfuzzer_sys::fuzz_target!(|line: &str| {
    let args: Vec<_> = line.split(' ').collect();
    std::hint::black_box((asks_for_help(&args), go_flag(&args, "kubeconfig")));
    let flags = Flags::read(&args);
    assert!(flags.uses.iter().all(|(_, words)| args.get(words.clone()).is_some()));
    for setting in resolve(None, &flags).settings {
        assert!(!matches!(setting.value, Value::Duration(period) if period.is_zero()));
    }
});
