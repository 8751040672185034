//! The functions that expressions can call.

mod lists;
mod maps;
mod numbers;
mod program;
mod types;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;

use super::{Datum, Scope};

/// In place of a greatest number of arguments: any.
const MANY: usize = usize::MAX;

/// A name, how many arguments it takes, and what it gives for them.
type Entry = (&'static str, RangeInclusive<usize>, fn(&Scope, &[Datum]) -> Option<Datum>);

/// A function that a user of the library wrote in Rust.
pub(super) type Custom = Arc<dyn Fn(&[Datum]) -> Option<Datum> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Function {
    Builtin(&'static Entry),
    Custom(Custom),
}

const TABLES: [&[Entry]; 5] = [numbers::TABLE, lists::TABLE, maps::TABLE, types::TABLE, program::TABLE];

impl Function {
    pub(super) fn builtin(name: &str) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<&str, &Entry>> =
            LazyLock::new(|| TABLES.into_iter().flatten().map(|entry| (entry.0, entry)).collect());
        BY_NAME.get(name).map(|entry| Self::Builtin(entry))
    }

    pub(super) fn builtin_names() -> impl Iterator<Item = &'static str> {
        TABLES.into_iter().flatten().map(|entry| entry.0)
    }

    /// The name of a built-in function.
    pub fn name(&self) -> Option<&'static str> {
        if let Self::Builtin(entry) = self { Some(entry.0) } else { None }
    }

    pub(super) fn takes(&self, count: usize) -> bool {
        !matches!(self, Self::Builtin(entry) if !entry.1.contains(&count))
    }

    /// Whether it can tell apart two values of one type.
    pub fn looks_at_values(&self) -> bool {
        self.name().is_none() || self.is_in(program::TABLE)
    }

    /// Whether it sees no more of a value than its type and its sizes.
    pub(super) fn is_about_types(&self) -> bool {
        self.is_in(types::TABLE)
    }

    fn is_in(&self, table: &[Entry]) -> bool {
        table.iter().any(|entry| Some(entry.0) == self.name())
    }

    pub(super) fn call(&self, scope: &Scope, arguments: &[Datum]) -> Option<Datum> {
        match self {
            Self::Builtin(entry) => entry.2(scope, arguments),
            Self::Custom(function) => function(arguments),
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name().unwrap_or("<custom>"))
    }
}

fn truth(holds: bool) -> Option<Datum> {
    Some(Datum::Bool(holds))
}

fn count(number: impl TryInto<i128>) -> Option<Datum> {
    number.try_into().ok().map(Datum::Int)
}
