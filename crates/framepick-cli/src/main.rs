//! The `framepick` command.

fn main() -> std::process::ExitCode {
    framepick_cli::run(std::env::args_os()).into()
}
