//! The `tagcast` program.

/// Events and their objects are made and dropped by the million, which the system's allocator does at half the speed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tagcast::main()
}
