//! The command line: flags in, reports out.

mod check;
mod emit;
mod expectations;
mod explain;
mod explore;
mod optimize;
mod output;
mod passes;
mod rules;
mod run;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::dialect::Dialects;
use crate::saturate::PARALLEL_FROM_BYTES;
use crate::source::{Diagnostic, Result, Source};

/// Enough for input that nests as deeply as the readers allow.
const STACK_BYTES: usize = 16 << 20;

const EXAMPLES: &str = "\
Examples:
  eqopt in.mlir --saturate -o out.mlir
  eqopt in.mlir --rules=default,my.rules --stats
  eqopt in.mlir --iree-abi-wrap-entry-points --iree-flow-export-benchmark-funcs=\"dynamic-size=16\"

Exit status: 0 on success, 1 on an error, 2 on bad usage. RUST_LOG=debug turns on logging.";

/// Rewrite MLIR by equality saturation, and run IREE's structural passes.
#[derive(Parser)]
#[command(name = "eqopt", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    globals: Globals,
    #[command(flatten)]
    optimize: optimize::Optimize,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Test rules on drawn programs, and show a small counterexample for each that is wrong
    Check(check::Check),
    /// Test that each public function of one module does what its namesake in another allows
    Verify(verify::Verify),
    /// Run a function with the reference interpreter
    Run(run::Run),
    /// Try every ordering of some passes, and rank the outcomes
    Explore(Box<explore::Explore>),
    /// Show which rules changed each value, why a rule did not fire, or the e-graph; by default for --saturate
    Explain(explain::Explain),
    /// List the built-in rule sets, or print one
    Rules(rules::Rules),
    /// Print a script that completes eqopt's flags in a shell
    Completions { shell: clap_complete::Shell },
}

/// The flags that every subcommand takes.
#[derive(Args)]
struct Globals {
    /// Load a description of more ops: a file, or the built-in `onnx` (repeatable)
    #[arg(long, global = true, value_name = "FILE")]
    dialect: Vec<PathBuf>,
    /// Use at most this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Globals {
    /// The built-in dialects and those that `--dialect` names.
    fn dialects(&self) -> Result<Dialects> {
        let mut dialects = Dialects::builtin();
        for path in &self.dialect {
            dialects.load_named(path)?;
        }
        Ok(dialects)
    }
}

/// Why a command did not succeed.
enum Failure {
    /// Exit status 1, after this message.
    Error(Diagnostic),
    /// Exit status 1; the reasons have been printed.
    Reported,
    /// Exit status 2, after this message.
    Usage(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

/// Runs the `eqopt` command on the arguments of this process.
///
/// # Safety
///
/// No other thread may be running, as this sets environment variables.
pub unsafe fn main() -> ExitCode {
    let mut command = Cli::command();
    let arguments: Vec<_> = std::env::args_os().map(|argument| with_two_dashes(argument, &command)).collect();
    let parsed = command.try_get_matches_from_mut(&arguments).and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = parsed.unwrap_or_else(|error| reword_stray(error, &arguments, &mut command).exit());
    env_logger::init();
    // Configuring rayon through its builder would start its threads at once, and most runs need none.
    // SAFETY: the caller promises that this is the only thread.
    unsafe {
        std::env::set_var("RUST_MIN_STACK", STACK_BYTES.to_string());
        cli.globals.threads.inspect(|threads| std::env::set_var("RAYON_NUM_THREADS", threads.to_string()));
    }
    let outcome = with_large_stack(|| run(cli));
    if let Err(Failure::Error(message) | Failure::Usage(message)) = &outcome {
        report(message);
    }
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Error(_) | Failure::Reported) => ExitCode::FAILURE,
        Err(Failure::Usage(_)) => ExitCode::from(2),
    }
}

/// Runs `work` with [`STACK_BYTES`] of stack. Starting a thread for that would add a tenth to a short run.
fn with_large_stack(work: impl FnOnce() -> Result<(), Failure> + Send) -> Result<(), Failure> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let (limit, wanted) = (getrlimit(Resource::Stack), STACK_BYTES as u64);
        let current = limit.current.map(|current| current.max(wanted));
        if setrlimit(Resource::Stack, Rlimit { current, ..limit }).is_ok() {
            return work();
        }
    }
    std::thread::scope(|scope| match std::thread::Builder::new().spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Err(Diagnostic::error(format!("cannot start a thread: {error}")).into()),
    })
}

fn run(cli: Cli) -> Result<(), Failure> {
    match cli.command {
        None => cli.optimize.run(&cli.globals.dialects()?),
        Some(Command::Check(check)) => check.run(&cli.globals.dialects()?),
        Some(Command::Verify(verify)) => verify.run(&cli.globals.dialects()?),
        Some(Command::Run(run)) => run.run(&cli.globals.dialects()?),
        Some(Command::Explore(explore)) => explore.run(&cli.globals.dialects()?),
        Some(Command::Explain(explain)) => explain.run(&cli.globals.dialects()?),
        Some(Command::Rules(rules)) => rules.run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "eqopt", &mut script);
            Ok(output::write(None, |sink| sink.write_all(&script))?)
        }
    }
}

/// Clap takes any word after the input file for a subcommand. This says what is more likely to be wrong.
fn reword_stray(error: clap::Error, arguments: &[OsString], command: &mut clap::Command) -> clap::Error {
    let stray = error.get(ContextKind::InvalidSubcommand).filter(|_| error.kind() == ErrorKind::ArgumentConflict);
    let Some(word) = stray.map(ToString::to_string).filter(|word| command.find_subcommand(word).is_none()) else {
        return error;
    };
    let first = arguments.get(1).map(|first| first.to_string_lossy()).unwrap_or_default();
    let meant =
        command.get_subcommands().map(clap::Command::get_name).find(|name| strsim::osa_distance(name, &first) <= 2);
    let message = match meant {
        Some(name) => format!("unknown subcommand '{first}'; did you mean '{name}'?"),
        None if word.contains('=') => {
            format!("unexpected argument '{word}'; options follow an '=', as in --PASS=\"{word}\"")
        }
        None => format!("unexpected argument '{word}'; eqopt reads one file, and -o names the output"),
    };
    command.error(ErrorKind::UnknownArgument, message)
}

/// Turns `-flag`, which `mlir-opt` accepts, into `--flag`.
fn with_two_dashes(argument: OsString, command: &clap::Command) -> OsString {
    let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')) else { return argument };
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    let names_it = |arg: &clap::Arg| {
        arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
    };
    if name == "help" || command.get_arguments().any(names_it) { format!("--{flag}").into() } else { argument }
}

/// Reads a file, or standard input for `-`, and starts threads if it is large.
fn open_input(path: &Path) -> Result<Arc<Source>> {
    let source = if path == "-" { Source::read("<stdin>", std::io::stdin().lock()) } else { Source::open(path) }?;
    if source.text().len() >= PARALLEL_FROM_BYTES {
        // With one thread more than there are cores, two workers are often woken on the same one.
        _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    }
    Ok(source)
}

/// Prints a line to standard error. Unlike `eprintln!`, it does not panic when that is closed.
fn report(message: impl std::fmt::Display) {
    _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}
