//! The `bootc-config` command line. This library serves that program alone, and promises nothing.

mod commands;
mod judge;
mod print;
mod read;
mod snapshot;
mod write;

/// Runs the command that the process was started with, and exits. Call it before any thread starts.
#[doc(hidden)]
pub fn main() -> ! {
    commands::prepare();
    // Exits without dropping the runtime, which would wait for a credential plugin that hangs.
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => std::process::exit(runtime.block_on(commands::run()) as i32),
        Err(error) => {
            print::log(&format!("error: cannot start: {error}\n"));
            std::process::exit(judge::Exit::CouldNotRun as i32)
        }
    }
}
