//! Checking one form of a rule file, and turning it into [`Variant`]s.

mod expr;
mod operands;
mod pattern;
mod template;

use std::sync::Arc;

use hashbrown::HashMap;

use super::functions::Custom;
use super::import::Imports;
use super::notation::{Definitions, Form, Variable};
use super::{Action, Expr, Guard, Slot, Step, Variant};
use crate::dialect::{Dialects, OpDef};
use crate::ir::Name;
use crate::source::sexp::Sexp;
use crate::source::{Diagnostic, Result, did_you_mean};

/// How many forms one variant may expand to, which stops fragments that use themselves.
const MAX_EXPANSION: usize = 20_000;
/// How deep those forms may nest.
const MAX_DEPTH: usize = 200;
/// How many variants the `or`s of one rule may make.
const MAX_ALTERNATIVES: usize = 4096;

/// Guards with fewer calls are quicker to evaluate than to look up.
const FEWEST_REMEMBERED_CALLS: usize = 3;

/// What rules can name.
#[derive(Clone, Default)]
pub(super) struct Vocabulary {
    pub dialects: Dialects,
    pub definitions: Definitions,
    pub functions: HashMap<String, Custom>,
    pub imports: Imports,
}

/// What a variable stands for.
#[derive(Clone)]
enum Meaning {
    Term(Slot),
    Terms(Slot),
    Body(Slot),
    Data(Expr),
    /// An argument of a region that the pattern matches.
    Parameter(Slot, usize),
    /// An argument of a region that the right side builds.
    NewParameter(usize, usize),
}

/// The state of compiling one variant.
pub(super) struct Compiler<'a> {
    vocabulary: &'a Vocabulary,
    /// The ops that the rule says no dialect describes.
    undescribed: &'a [Sexp],
    variables: Vec<(Variable<'a>, Meaning)>,
    /// The terms that were passed to fragments, whose expressions may ask about them.
    arguments: Vec<(Form<'a>, Slot)>,
    slots: usize,
    locals: usize,
    frames: u32,
    expanded: usize,
    nesting: usize,
    steps: Vec<Step>,
    depth: usize,
    /// Guards wait for the whole pattern, since they may name what it binds later.
    pending: Vec<(Option<Expr>, Form<'a>)>,
    guards: Vec<Guard>,
    /// The regions around the pattern being compiled, and how many are around the template.
    bodies: Vec<Slot>,
    new_bodies: usize,
    /// The slots that the right side uses as values, and how many ops it builds.
    used: Vec<Slot>,
    built: usize,
    computes_constant: bool,
    /// For each `or` met so far, the alternative taken and how many there are.
    choices: Vec<(usize, usize)>,
    choices_met: usize,
    /// The ops that the pattern matches only in part, each with the error that this is unless the op is kept.
    incomplete: Vec<(Slot, Diagnostic)>,
}

/// The parts of a rule, in the frame of one row of its table.
pub(super) struct Sides<'a> {
    pub left: Form<'a>,
    pub guard: Option<&'a Sexp>,
    pub undescribed: &'a [Sexp],
}

/// Compiles a variant for each way through the pattern's `or`s. `action` compiles the right side.
pub(super) fn variants<'a>(
    vocabulary: &'a Vocabulary,
    rule: usize,
    sides: &Sides<'a>,
    action: impl Fn(&mut Compiler<'a>, &[Slot]) -> Result<Action>,
) -> Result<Vec<Arc<Variant>>> {
    let (mut all, mut choices) = (Vec::new(), Vec::new());
    loop {
        let mut compiler = Compiler { choices, ..Compiler::new(vocabulary, sides.undescribed) };
        let roots = compiler.roots(&sides.left.beside(sides.left.sexp))?;
        compiler.pending.extend(sides.guard.map(|guard| (None, sides.left.beside(guard))));
        compiler.settle_guards()?;
        let action = action(&mut compiler, &roots)?;
        compiler.settle_guards()?;
        choices = std::mem::take(&mut compiler.choices);
        all.push(compiler.finish(rule, roots, action)?.into());
        while choices.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        match choices.last_mut() {
            None => return Ok(all),
            Some(_) if all.len() == MAX_ALTERNATIVES => {
                return Err(sides
                    .left
                    .error(format!("this pattern is past the limit of {MAX_ALTERNATIVES} alternatives")));
            }
            Some((taken, _)) => *taken += 1,
        }
    }
}

impl<'a> Compiler<'a> {
    pub fn new(vocabulary: &'a Vocabulary, undescribed: &'a [Sexp]) -> Self {
        Self {
            vocabulary,
            undescribed,
            variables: Vec::new(),
            arguments: Vec::new(),
            slots: 0,
            locals: 0,
            frames: 0,
            expanded: 0,
            nesting: 0,
            steps: Vec::new(),
            depth: 0,
            pending: Vec::new(),
            guards: Vec::new(),
            bodies: Vec::new(),
            new_bodies: 0,
            used: Vec::new(),
            built: 0,
            computes_constant: false,
            choices: Vec::new(),
            choices_met: 0,
            incomplete: Vec::new(),
        }
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn meaning(&self, variable: Variable) -> Option<Meaning> {
        self.variables.iter().rev().find(|(known, _)| *known == variable).map(|(_, meaning)| meaning.clone())
    }

    /// The slot of the term that `form` was compiled to, if it was passed to a fragment as one.
    fn argument_slot(&self, form: &Form) -> Option<Slot> {
        let is_same = |other: &Form| other.is_same_text(form);
        self.arguments.iter().rev().find(|(other, _)| is_same(other)).map(|(_, slot)| *slot)
    }

    fn bound_meaning(&self, form: &Form, variable: Variable) -> Result<Meaning> {
        self.meaning(variable).ok_or_else(|| {
            let known = self.variables.iter().filter(|((_, id), _)| *id == variable.1).map(|((name, _), _)| *name);
            let hint = if variable.0.len() > 2 { did_you_mean(variable.0, known) } else { String::new() };
            form.error(format!("`{}` is not bound by the pattern{hint}", variable.0))
        })
    }

    /// Makes `name` the next local, and returns its number.
    pub fn declare_local(&mut self, variable: Variable<'a>) -> usize {
        self.variables.push((variable, Meaning::Data(Expr::Local(self.locals))));
        self.locals += 1;
        self.locals - 1
    }

    /// Compiles one form deeper, within the limits.
    fn nested<T>(&mut self, form: &Form, compile: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expanded += 1;
        if self.expanded > MAX_EXPANSION || self.nesting == MAX_DEPTH {
            return Err(form.error(format!("this expands past the limit of {MAX_EXPANSION} forms or {MAX_DEPTH} levels; does a fragment use itself?")));
        }
        self.nesting += 1;
        let compiled = compile(self);
        self.nesting -= 1;
        compiled
    }

    /// The body of the fragment that `form` uses, if it uses one. Its guard joins the rule's.
    fn expand(&mut self, form: &Form<'a>) -> Result<Option<Form<'a>>> {
        let Some((body, guard)) = self.vocabulary.definitions.expand(form, self.frames + 1)? else { return Ok(None) };
        self.frames += 1;
        self.pending.extend(guard.map(|guard| (None, guard)));
        Ok(Some(body))
    }

    /// The description of the op that `form` names, which only an op that the rule says is undescribed may lack.
    fn op_named(&self, form: &Form, name: &str) -> Result<Option<&'a OpDef>> {
        let def = self.vocabulary.dialects.get(Name::new(name));
        if def.is_some() || self.undescribed.iter().any(|op| op.atom() == Some(name)) {
            return Ok(def);
        }
        let ops = self.vocabulary.dialects.numbered().map(|(name, _)| name.as_str());
        let mut hint = did_you_mean(name, ops.chain(self.vocabulary.definitions.fragments.keys().map(String::as_str)));
        if hint.is_empty() && name.contains('.') {
            hint = format!("; describe it in a dialect file, or add `:undescribed ({name})` to the rule");
        }
        Err(form.error(format!("unknown op `{name}`{hint}")))
    }

    fn settle_guards(&mut self) -> Result<()> {
        while !self.pending.is_empty() {
            for (subject, form) in std::mem::take(&mut self.pending) {
                let expr = self.expr(&form)?;
                self.guard(if let Some(subject) = subject { expr::call("=", [subject, expr]) } else { expr }, &form);
            }
        }
        Ok(())
    }

    fn guard(&mut self, expr: Expr, form: &Form) {
        self.guards.push(Guard { expr, place: form.sexp.place.clone() });
    }

    fn finish(mut self, rule: usize, roots: Vec<Slot>, action: Action) -> Result<Variant> {
        let dropped = self.mark_kept(matches!(action, Action::Replace(_)))?;
        let matched = self.steps.iter().filter(|step| matches!(step, Step::Op(_))).count();
        let mut inputs = Vec::new();
        let calls: Option<usize> = self.guards.iter().map(|guard| guard.expr.find_inputs(&mut inputs)).sum();
        Ok(Variant {
            guard_inputs: (calls >= Some(FEWEST_REMEMBERED_CALLS)).then_some(inputs),
            rule,
            roots,
            steps: self.steps,
            guards: self.guards,
            action,
            slots: self.slots,
            depth: self.depth,
            dropped,
            grows: self.built >= matched,
            computes_constant: self.computes_constant,
            uses_arguments: self.used.contains(&template::ARGUMENTS),
        })
    }
}
