//! `eqopt rules`.

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::{Failure, output};
use crate::rule::builtin_sets;

#[derive(Args)]
pub(super) struct Rules {
    /// The set to print [default: list them all]
    #[arg(value_parser = PossibleValuesParser::new(builtin_sets().iter().map(|set| set.name)), hide_possible_values = true)]
    set: Option<String>,
}

impl Rules {
    pub fn run(&self) -> Result<(), Failure> {
        let width = builtin_sets().iter().map(|set| set.name.len()).max().unwrap_or(0);
        let text = match builtin_sets().iter().find(|set| Some(set.name) == self.set.as_deref()) {
            Some(set) => set.text.to_owned(),
            None => builtin_sets().iter().map(|set| format!("{:width$}  {}\n", set.name, set.summary())).collect(),
        };
        Ok(output::write(None, |sink| sink.write_all(text.as_bytes()))?)
    }
}
