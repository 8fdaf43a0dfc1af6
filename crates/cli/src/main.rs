//! The `bootc-config` program.

fn main() {
    bootc_config_cli::main()
}
