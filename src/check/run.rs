//! Running one function on given values.

use itertools::Itertools;

use super::Typed;
use crate::eval::scope::{input_types, result_types};
use crate::eval::{Context, Datum, Program, Scope, Settings, Start};
use crate::ir::{Module, Op};
use crate::source::{Diagnostic, Result, did_you_mean};

/// A call of a module's function by the reference interpreter.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function's name. It can be left out if only one function is public.
    pub function: Option<String>,
    /// The arguments, as [`Typed::parse`] reads them.
    pub inputs: Vec<String>,
    /// 32 or 64.
    pub index_width: u32,
    /// The most steps that the run may take. A step is about one op on one element.
    pub max_steps: u64,
}

impl Default for Call {
    fn default() -> Self {
        Self { function: None, inputs: Vec::new(), index_width: 64, max_steps: 1 << 30 }
    }
}

impl Call {
    fn find<'m>(&self, scope: &Scope<'m>) -> Result<&'m Op> {
        let names = || scope.functions().filter_map(|op| Some(op.symbol()?.as_str()));
        let Some(name) = self.function.as_deref().map(|name| name.trim_start_matches('@')) else {
            let message =
                || format!("name a function with --function; the module has [{}]", names().take(20).format(", "));
            return scope
                .functions()
                .filter(|op| op.is_public())
                .exactly_one()
                .map_err(|_| Diagnostic::error(message()));
        };
        let missing =
            || Diagnostic::error(format!("the module defines no function @{name}{}", did_you_mean(name, names())));
        scope.function(name).filter(|op| op.body().is_some()).ok_or_else(missing)
    }

    /// The function's name and its results. Undefined behaviour is an error that points at the op.
    pub fn run(&self, module: &Module) -> Result<(String, Vec<Typed>)> {
        if !matches!(self.index_width, 32 | 64) {
            return Err(Diagnostic::error("`index` has 32 or 64 bits"));
        }
        let scope = Scope::new(module);
        let function = self.find(&scope)?;
        let types = input_types(function);
        if types.len() != self.inputs.len() {
            let message = format!("this function takes {} inputs, but {} were given", types.len(), self.inputs.len());
            return Err(module.error(function, message));
        }
        let parse = |(text, ty): (&String, _)| Typed::parse(text, ty, self.index_width).map(|typed| typed.value);
        let args: Vec<Datum> = self.inputs.iter().zip(types).map(parse).try_collect()?;
        let settings = Settings { index_width: self.index_width, stand_ins: false, unknown_ops: false };
        let program = Program::new(&scope, function, &[], settings)?;
        let outcome = program
            .run(Start { args: &args, globals: &[], salt: 0 }, Context { fuel: self.max_steps, ..Context::default() });
        if !outcome.trace.is_empty() {
            return Err(module.error(function, "an assertion fails"));
        }
        let results = outcome.results(&scope, function)?.iter().zip(result_types(function));
        let name = function.symbol().iter().join("");
        Ok((name, results.map(|(value, &ty)| Typed::new(value.clone(), ty)).collect()))
    }
}
