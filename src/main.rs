//! The `eqopt` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // SAFETY: the process has no other thread yet.
    unsafe { eqopt::cli::main() }
}
