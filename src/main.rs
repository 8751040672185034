//! The `eqopt` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // SAFETY: the process has no other thread yet.
    unsafe {
        // A run is shorter than the allocator's usual delay, so it would never give back a table that has grown.
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 0);
        eqopt::cli::main()
    }
}
