//! `eqopt run`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::{Failure, open_input, output};
use crate::check::{Call, Definitions};
use crate::dialect::Dialects;
use crate::eval::Datum;
use crate::source::Diagnostic;
use crate::text;

#[derive(Args)]
pub(super) struct Run {
    /// The module, or - for standard input
    file: PathBuf,
    /// The function to call [default: the only public one]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// One argument: 5, '2x2xf32=1 2 3 4', a splat 2x2xf32=1, @x.npy or raw bytes 2x2xf32=@x.bin (repeatable)
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    input: Vec<String>,
    /// Where the next result goes: @x.npy, - to print it, or nothing to drop it (repeatable) [default: print all]
    #[arg(long, value_name = "PLACE")]
    output: Vec<String>,
    /// Print at most this many elements of each result
    #[arg(long, alias = "output_max_element_count", value_name = "N", default_value_t = 1024)]
    output_max_element_count: usize,
    /// The width of `index`: 32 or 64
    #[arg(long, value_name = "BITS", default_value_t = Call::default().index_width)]
    index_width: u32,
    /// Stop after this many steps, each about one op on one element
    #[arg(long, value_name = "N", default_value_t = Call::default().max_steps)]
    max_steps: u64,
}

impl Run {
    pub fn run(self, dialects: &Dialects) -> Result<(), Failure> {
        if let Some(odd) = self.output.iter().find(|place| !matches!(&***place, "" | "-") && !place.starts_with('@')) {
            return Err(Failure::Usage(Diagnostic::error(format!("--output={odd} is not @FILE.npy, - or empty"))));
        }
        let module = Definitions::new(dialects)?.expanded(text::read(&open_input(&self.file)?, dialects)?)?;
        let call = Call {
            function: self.function,
            inputs: self.input,
            index_width: self.index_width,
            max_steps: self.max_steps,
        };
        let (name, results) = call.run(&module)?;
        if !self.output.is_empty() && self.output.len() != results.len() {
            let (results, outputs) = (results.len(), self.output.len());
            return Err(
                Diagnostic::error(format!("@{name} has {results} results, but {outputs} outputs were given")).into()
            );
        }
        let mut printed = format!("EXEC @{name}\n");
        for (position, result) in results.iter().enumerate() {
            let place = self.output.get(position).map_or("-", String::as_str);
            if let Some(path) = place.strip_prefix('@') {
                let bytes = result.to_npy()?;
                output::write(Some(Path::new(path)), |sink| sink.write_all(&bytes))?;
            } else if place == "-" {
                let kind = if matches!(result.value, Datum::Tensor(_)) { "hal.buffer_view\n" } else { "" };
                _ = writeln!(printed, "result[{position}]: {kind}{}", result.display(self.output_max_element_count));
            }
        }
        Ok(output::write(None, |sink| sink.write_all(printed.as_bytes()))?)
    }
}
