//! Checking one form of a rule file, and turning it into [`Variant`]s.

mod expr;
mod operands;
mod pattern;
mod sketch;
mod template;

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

pub(crate) use self::sketch::{Look, Sketch};
use super::functions::Custom;
use super::import::Imports;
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

/// A `pattern` or a `define`: text that stands in for a name.
#[derive(Clone, Debug)]
pub(super) struct Fragment {
    pub parameters: Vec<Sexp>,
    pub body: Sexp,
    pub guard: Option<Sexp>,
}

/// What rules can name.
#[derive(Clone, Default)]
pub(super) struct Vocabulary {
    pub dialects: Dialects,
    pub fragments: HashMap<String, Fragment>,
    pub functions: HashMap<String, Custom>,
    pub imports: Imports,
}

/// The text that each parameter stands for.
#[derive(Clone)]
enum Frame<'a> {
    /// In the rule itself. Each text may use the names before its own.
    Row(&'a [(&'a str, &'a Sexp)]),
    /// In one use of a fragment, with the number that tells its variables from those of others.
    Expansion(u32, Rc<[(&'a str, Form<'a>)]>),
}

impl<'a> Frame<'a> {
    fn id(&self) -> u32 {
        if let Self::Expansion(id, _) = self { *id } else { 0 }
    }

    fn argument(&self, word: &str) -> Option<Form<'a>> {
        let (sexp, frame) = match self {
            Self::Row(row) => {
                row.iter().position(|(name, _)| *name == word).map(|at| (row[at].1, Self::Row(&row[..at])))?
            }
            Self::Expansion(_, bindings) => {
                bindings.iter().find(|(name, _)| *name == word).map(|(_, bound)| (bound.sexp, bound.frame.clone()))?
            }
        };
        Some(Form { sexp, frame, is_argument: true })
    }
}

/// Some text, and the meaning of the parameters in it.
#[derive(Clone)]
pub(super) struct Form<'a> {
    pub sexp: &'a Sexp,
    frame: Frame<'a>,
    /// It stands here in place of a parameter.
    is_argument: bool,
}

impl<'a> Form<'a> {
    /// `sexp` in the rule itself, where each of `names` stands for the text beside it.
    pub fn new(sexp: &'a Sexp, names: &'a [(&'a str, &'a Sexp)]) -> Self {
        Self { sexp, frame: Frame::Row(names), is_argument: false }
    }

    /// Another piece of the same text.
    pub fn beside(&self, sexp: &'a Sexp) -> Self {
        let mut form = Self { sexp, frame: self.frame.clone(), is_argument: false };
        while let Some(word) = form.sexp.variable()
            && let Some(bound) = form.frame.argument(word)
        {
            form = bound;
        }
        form
    }

    fn word(&self) -> Option<&'a str> {
        self.sexp.word()
    }

    /// The first word of a list, and the items after it.
    fn call(&self) -> Option<(&'a str, &'a [Sexp])> {
        let (head, rest) = self.sexp.list()?.split_first()?;
        Some((self.beside(head).word()?, rest))
    }

    fn variable(&self) -> Option<Variable<'a>> {
        self.sexp.variable().map(|word| (word.trim_end_matches("..."), self.frame.id()))
    }

    fn is_splice(&self) -> bool {
        self.word().is_some_and(|word| word.ends_with("..."))
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.sexp.error(message)
    }

    /// The arguments of a form that is written as `usage`.
    fn exactly<const N: usize>(&self, items: &'a [Sexp], usage: &str) -> Result<[Self; N]> {
        let items: &[Sexp; N] = items.try_into().map_err(|_| self.error(format!("expected `{usage}`")))?;
        Ok(items.each_ref().map(|item| self.beside(item)))
    }
}

/// A name, and the expansion that it belongs to.
type Variable<'a> = (&'a str, u32);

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
        let is_same = |other: &Form| std::ptr::eq(other.sexp, form.sexp) && other.frame.id() == form.frame.id();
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
        let Some((name, arguments)) = form.call().or(form.word().map(|word| (word, &[][..]))) else { return Ok(None) };
        let Some(fragment) = self.vocabulary.fragments.get(name) else { return Ok(None) };
        if arguments.len() != fragment.parameters.len() {
            return Err(form.error(format!(
                "`{name}` takes {} arguments, not {}",
                fragment.parameters.len(),
                arguments.len()
            )));
        }
        self.frames += 1;
        let bindings = fragment
            .parameters
            .iter()
            .zip(arguments)
            .map(|(name, argument)| (name.place.text(), form.beside(argument)));
        let inside =
            Form { sexp: &fragment.body, frame: Frame::Expansion(self.frames, bindings.collect()), is_argument: false };
        self.pending.extend(fragment.guard.as_ref().map(|guard| (None, inside.beside(guard))));
        Ok(Some(inside.beside(&fragment.body)))
    }

    /// The description of the op that `form` names, which only an op that the rule says is undescribed may lack.
    fn op_named(&self, form: &Form, name: &str) -> Result<Option<&'a OpDef>> {
        let def = self.vocabulary.dialects.get(Name::new(name));
        if def.is_some() || self.undescribed.iter().any(|op| op.atom() == Some(name)) {
            return Ok(def);
        }
        let ops = self.vocabulary.dialects.numbered().map(|(name, _)| name.as_str());
        let mut hint = did_you_mean(name, ops.chain(self.vocabulary.fragments.keys().map(String::as_str)));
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
