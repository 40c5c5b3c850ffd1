//! The `dynid` command.

fn main() -> std::process::ExitCode {
    dynid_experiments::cli::main()
}
