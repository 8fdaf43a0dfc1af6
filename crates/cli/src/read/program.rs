//! The program that is running. Its `argv[0]` is whatever its parent chose, so that is never asked.

use std::fs::File;
use std::io;

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn open() -> io::Result<File> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // A sandbox may have no /proc. The kernel also hands over the path that it was told to execute.
    File::open("/proc/self/exe").or_else(|error| {
        // SAFETY: AT_EXECFN is null or points to a C string, which lasts as long as the process.
        let path = unsafe {
            let path = libc::getauxval(libc::AT_EXECFN) as *const libc::c_char;
            (!path.is_null()).then(|| CStr::from_ptr(path))
        };
        File::open(OsStr::from_bytes(path.ok_or(error)?.to_bytes()))
    })
}

#[cfg(not(target_os = "linux"))]
pub fn open() -> io::Result<File> {
    File::open(std::env::current_exe()?)
}
