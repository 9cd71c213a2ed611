//! The `withy` program.

fn main() -> std::process::ExitCode {
    withy::cli::run()
}
