//! Running the `eqopt` binary.

use std::path::Path;
use std::process::Command;

/// The root of the project.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The binary, to be run from the root of the project.
pub fn eqopt() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eqopt"));
    command.current_dir(root()).env_remove("RUST_LOG");
    command
}

/// What a finished command did.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` to its end.
pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().expect("the command starts");
    let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
