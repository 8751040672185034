//! Applying one variant once, where the caller says, through the same matcher and builder as a search.

use egg::Id;

use super::build::{Plan, Site};
use super::function::{Lowered, optimize};
use super::index::{Index, Wanted};
use super::language::Label;
use super::matcher::View;
use super::report::Tally;
use super::skeleton::Entry;
use super::symbols::Symbols;
use super::terms::Stage;
use super::{Options, Run, Strategy};
use crate::dialect::Traits;
use crate::ir::{Module, Op};
use crate::rule::{Action, RuleSet, Variant};

/// Applies the variants of one set on demand.
pub(crate) struct Forced<'a> {
    run: Run<'a>,
}

/// A function after one rewrite.
pub(crate) struct Rewritten {
    pub function: Op,
    /// The match dropped a flag, so the engine takes it for a refinement whatever the rule claims.
    pub drops_flags: bool,
}

impl<'a> Forced<'a> {
    /// For functions that have none of the pinned values of `module`.
    pub fn new(module: &Module, rules: &'a RuleSet, options: &'a Options) -> Self {
        Self { run: Run::new(module, rules, false, options) }
    }

    /// Rewrites `function`, which sees the symbols of `module`. It is one block that returns the values that the
    /// variant's roots are to match, in order; of an op with several results, all of them. `None` if the variant does
    /// not fire there.
    pub fn apply(&self, module: &Module, function: &Op, variant: &Variant) -> Option<Rewritten> {
        let (symbols, root) = (Symbols::new(module.top(), self.run.index.rules.dialects()), variant.root_op()?);
        let is_pure = self.run.index.op(root).traits.intersects(Traits::PURE | Traits::PURE_ON_TENSORS);
        match variant.action {
            Action::Replace(_) if is_pure || variant.roots.len() > 1 => self.replace_terms(&symbols, function, variant),
            _ => self.run_alone(module, &symbols, function, variant),
        }
    }

    /// An op with effects is replaced or erased while its function is lowered, so that takes a run of its own.
    fn run_alone(&self, module: &Module, symbols: &Symbols, function: &Op, variant: &Variant) -> Option<Rewritten> {
        let rules = self.run.index.rules;
        let options = Options { strategy: Strategy::Greedy { max_rewrites: Some(1) }, ..Options::default() };
        let index = Index::new(rules, Wanted::Only(variant));
        let (source, layout) = (module.source.clone(), module.layout.clone());
        let run = Run { index, folding: None, options: &options, source, layout };
        let (mut function, mut tally, mut drops_flags) = (function.clone(), Tally::default(), false);
        function.walk(&mut |op| {
            let is_flag = |name| rules.dialects().describe(op)?.attribute(name).map(|known| known.kind.is_droppable());
            drops_flags |= op.props().entries().iter().any(|&(name, _)| is_flag(name) == Some(true));
        });
        let roots = |function: &Op| function.children().filter(|op| Some(op.name()) == variant.root_op()).count();
        let before = roots(&function);
        optimize(&mut function, false, &run.context(symbols), &mut tally, &mut Vec::new());
        (tally.has_fired(variant.rule) || roots(&function) < before && matches!(variant.action, Action::Erase))
            .then_some(Rewritten { function, drops_flags })
    }

    fn replace_terms(&self, symbols: &Symbols, function: &Op, variant: &Variant) -> Option<Rewritten> {
        let (context, mut tally) = (self.run.context(symbols), Tally::default());
        let mut lowered = Lowered::new(function, false, Stage::Legalize, &context, &mut tally, &mut Vec::new());
        let last = lowered.skeleton.records.iter().rfind(|record| matches!(record.entry, Entry::Fixed { .. }))?;
        let returned = lowered.skeleton.operands[last.operands as usize..].iter().flatten();
        let terms = &mut lowered.terms;
        let wants_op = matches!(variant.steps[0], crate::rule::Step::Op(_));
        let whole = |&term: &Id| {
            if wants_op && matches!(terms.node(term).label, Label::Result(_)) {
                terms.node(term).children[0]
            } else {
                term
            }
        };
        let mut roots: Vec<Id> = returned.map(whole).collect();
        roots.dedup();
        let users = terms.users();
        terms.store.arguments = lowered.skeleton.arguments.clone();
        let (root, view) = (*roots.first()?, View { users: &users, ..View::of_terms(&terms.nodes) });
        let (node, mut plan) = (&terms.nodes[usize::from(root)], Plan::default());
        terms.matcher.run(&terms.store, &view, variant, root, node, None);
        let site = Site { root: node.label, moment: None, wants_cost: false };
        let mut matches = terms
            .matcher
            .matches()
            .filter(|found| variant.roots.iter().map(|&slot| found.term(slot)).eq(roots.iter().copied()));
        let drops_flags = matches.find(|&found| plan.build(&mut terms.store, variant, found, site))?.drops_flags;
        drop(matches);
        let news = plan.commit(|node| terms.intern(node));
        lowered.simplify(Stage::Legalize, |term| {
            roots.iter().position(|&root| root == term).map(|position| news[position])
        });
        let mut function = function.clone();
        lowered.place(&mut function);
        Some(Rewritten { function, drops_flags })
    }
}
