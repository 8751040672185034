//! Applying one variant once, where the caller says, through the same matcher and builder as a search.

use egg::Id;

use super::build::{Plan, Site};
use super::function::Lowered;
use super::language::Label;
use super::matcher::View;
use super::report::Tally;
use super::skeleton::Entry;
use super::symbols::Symbols;
use super::terms::Stage;
use super::{Options, Run};
use crate::ir::{Module, Op};
use crate::rule::RuleSet;

/// Applies the variants of one set on demand.
pub(crate) struct Forced<'a> {
    run: Run<'a>,
    symbols: Symbols,
}

/// A function after one rewrite.
pub(crate) struct Rewritten {
    pub function: Op,
    /// The match dropped a flag, so the engine takes it for a refinement whatever the rule claims.
    pub drops_flags: bool,
}

impl<'a> Forced<'a> {
    /// For functions that see the symbols of `module`, and have none of its pinned values.
    pub fn new(module: &Module, rules: &'a RuleSet, options: &'a Options) -> Self {
        let mut run = Run::new(module, rules, false, options);
        run.index.see_all_ops();
        Self { run, symbols: Symbols::new(module.top(), rules.dialects()) }
    }

    /// Rewrites `function`, which is one block that returns the values that the variant's roots are to match, in
    /// order; of an op with several results, all of them. `None` if the variant does not fire there.
    pub fn apply(&self, function: &Op, variant: usize) -> Option<Rewritten> {
        let (context, mut tally) = (self.run.context(&self.symbols), Tally::default());
        let variant = &context.index.rules.variants[variant];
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
        let mut users = vec![Vec::new(); terms.nodes.len()];
        for (id, node) in terms.nodes.iter().enumerate() {
            node.children.iter().for_each(|&child| users[usize::from(child)].push(Id::from(id)));
        }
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
