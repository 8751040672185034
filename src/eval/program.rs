//! A function compiled with all that it needs.

use std::collections::BTreeMap;

use super::compile::Compiler;
use super::context::{Context, Flow};
use super::machine::{Event, Function, Machine};
use super::operands::Values;
use super::scope::Scope;
use super::unknown::{Inventor, digest};
use super::value::{Datum, Sort, static_shape};
use crate::ir::{AttrKind, Name, Op};
use crate::source::{Diagnostic, Result, Span};

/// The steps that a module's initializers may take.
const INITIALIZER_FUEL: u64 = 1 << 28;

/// What a program is compiled for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// 32 or 64.
    pub index_width: u32,
    /// Whether dispatches, placeholders and missing weights get made-up values.
    pub stand_ins: bool,
    /// Whether an op without semantics is an unknown function whose calls are observed, rather than an error.
    pub unknown_ops: bool,
}

/// The values that a run starts from.
#[derive(Clone, Copy)]
pub(crate) struct Start<'a> {
    pub args: &'a [Datum],
    /// Values for the first of the globals that were named to [`Program::new`].
    pub globals: &'a [Datum],
    /// Varies the results of unknown functions.
    pub salt: u64,
}

/// All that can be seen of a run.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub results: Flow<Values>,
    /// Those named to [`Program::new`] come first.
    pub globals: Vec<Datum>,
    pub trace: Vec<Event>,
    pub context: Context,
    /// The op at which the run stopped.
    pub stopped_at: Option<Span>,
}

pub(crate) struct Program {
    /// The callees, then the initializers, then the function itself.
    functions: Vec<Function>,
    /// The values of the globals after initialization.
    globals: Vec<Datum>,
}

impl Program {
    /// Compiles `function` and what it calls, and initializes `globals` and those that it uses.
    pub fn new(scope: &Scope, function: &Op, globals: &[Name], settings: Settings) -> Result<Self> {
        let mut compiler = Compiler::new(scope, settings);
        for &global in globals {
            compiler.globals.number(global);
        }
        let entry = compiler.function(function)?;
        let (mut program, mut initializers) = (Self { functions: Vec::new(), globals: Vec::new() }, BTreeMap::new());
        loop {
            if let Some(callee) =
                compiler.callees.names.get(program.functions.len()).and_then(|name| scope.function(name))
            {
                program.functions.push(compiler.function(callee)?);
            } else if let Some(&name) = compiler.globals.names.get(program.globals.len()) {
                program.globals.push(initial_value(scope, name, settings)?);
                for &position in scope.initializers.get(&name).into_iter().flatten() {
                    if let std::collections::btree_map::Entry::Vacant(slot) = initializers.entry(position) {
                        slot.insert(compiler.function(&scope.module.ops()[position])?);
                    }
                }
            } else {
                break;
            }
        }
        for (position, initializer) in initializers {
            program.functions.push(initializer);
            let context = Context { fuel: INITIALIZER_FUEL, ..Context::default() };
            let outcome = program.run(Start { args: &[], globals: &[], salt: 0 }, context);
            outcome.results(scope, &scope.module.ops()[position])?;
            program.globals = outcome.globals;
        }
        program.functions.push(entry);
        Ok(program)
    }

    pub fn run(&self, start: Start, context: Context) -> Outcome {
        let mut machine = Machine {
            functions: &self.functions,
            slots: Vec::new(),
            globals: self.globals.clone(),
            trace: Vec::new(),
            effects: 0,
            salt: start.salt,
            point: Vec::new(),
            context,
            depth: 0,
            stopped_at: None,
        };
        machine.globals.iter_mut().zip(start.globals).for_each(|(global, value)| global.clone_from(value));
        let results = machine.call(self.functions.len() - 1, start.args.into());
        let Machine { globals, trace, context, stopped_at, .. } = machine;
        Outcome { results, globals, trace, context, stopped_at }
    }
}

impl Outcome {
    /// The results, or an error at the op that stopped the run of `function`.
    pub fn results(&self, scope: &Scope, function: &Op) -> Result<&[Datum]> {
        self.results.as_deref().map_err(|stop| match self.stopped_at {
            Some(span) => scope.module.source().excerpt(span).error(stop.to_string()),
            None => scope.module.error(function, stop.to_string()),
        })
    }
}

/// What a global holds before the initializers run: its stated value, or zeros.
fn initial_value(scope: &Scope, name: Name, settings: Settings) -> Result<Datum> {
    let global = scope.global(name).ok_or_else(|| Diagnostic::error(format!("there is no global @{name}")))?;
    let mut context = Context { fuel: INITIALIZER_FUEL, ..Context::default() };
    let ty = global.get("type").and_then(|ty| ty.as_type());
    let value = ty.and_then(|ty| match global.get("initial_value") {
        Some(value) if matches!(value.kind(), AttrKind::Other(text, _) if text.starts_with("#util.uninitialized")) => {
            Datum::filled(ty.element(), &static_shape(ty)?, &Default::default(), &mut context).ok()
        }
        Some(value) => Datum::from_attr(value, settings.index_width).or_else(|| {
            let inventor = settings.stand_ins.then(|| Inventor::new(ty, settings.index_width))?;
            inventor.invent(digest(value.to_string()), &mut context).ok()
        }),
        None => {
            let zero = Sort::of(ty, settings.index_width).unwrap_or(Sort::Int(64)).number(0);
            let Some(dims) = ty.shaped().and(ty.shape()) else { return Some(zero.into()) };
            let shape: Vec<usize> = dims.iter().map(|&size| size.max(0) as usize).collect();
            Datum::filled(ty.element(), &shape, &zero, &mut context).ok()
        }
    });
    value.ok_or_else(|| {
        scope.module.error(global, format!("the value of @{name} is missing, unreadable or past 2^26 elements"))
    })
}
