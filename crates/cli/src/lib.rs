//! The `bootc-config` command line. This library serves that program alone, and promises nothing.

mod apply;
mod cluster;
mod commands;
mod doctor;
mod judge;
mod print;
mod process;
mod read;
mod rollout;
mod snapshot;
mod write;

/// Runs the command that the process was started with, and exits. Call it before any thread starts.
#[doc(hidden)]
pub fn main() -> ! {
    process::drop_empty_entries_of_no_proxy();
    process::keep_to_built_in_name_services();
    // Exits without dropping the runtime, which would wait for a credential plugin that hangs.
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => std::process::exit(runtime.block_on(commands::run()) as i32),
        Err(error) => {
            print::log(&format!("error: cannot start: {error}\n"));
            std::process::exit(judge::Exit::CouldNotRun as i32)
        }
    }
}
