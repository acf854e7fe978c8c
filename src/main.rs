//! The `tagcast` program.

fn main() -> std::process::ExitCode {
    tagcast::main()
}
