//! What a command needs of its process.

use std::sync::Arc;

use signal_hook::consts::{SIGINT, SIGTERM};

/// Call it while the process still has one thread.
pub fn prepare() {
    drop_empty_entries_of_no_proxy();
    keep_to_built_in_name_services();
}

/// A container's first process ignores each signal that it has no handler for. A handler does not
/// survive `exec`, so the program that follows gets the default handling.
pub fn exit_on_termination() -> std::io::Result<()> {
    [SIGTERM, SIGINT].into_iter().try_for_each(|signal| {
        signal_hook::flag::register_conditional_shutdown(
            signal,
            128 + signal,
            Arc::new(true.into()),
        )
        .map(drop)
    })
}

/// kubectl skips an empty entry, such as a trailing comma leaves. kube reads the variable itself,
/// and refuses one.
#[allow(unsafe_code)]
fn drop_empty_entries_of_no_proxy() {
    for name in ["NO_PROXY", "no_proxy"] {
        let Ok(list) = std::env::var(name) else { continue };
        let entries: Vec<_> = list.split(',').filter(|entry| !entry.trim().is_empty()).collect();
        // SAFETY: `prepare` is called first, while the process has one thread.
        unsafe { std::env::set_var(name, entries.join(",")) };
    }
}

/// For any other source in nsswitch.conf, a static glibc would load a library of the host's, which
/// is built for another glibc and may crash. These two are built in.
#[allow(unsafe_code)]
fn keep_to_built_in_name_services() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
            // SAFETY: nss.h declares it so, both strings are static, and no other thread is looking
            // up a name. It fails only for an unknown database.
            unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
        }
    }
}
