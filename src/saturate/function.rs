//! Optimizing one function: lower, rewrite, search, extract, place.

use egg::Id;

use super::budget::Budget;
use super::cleanup::Cleanup;
use super::extract::Extractor;
use super::language::{Label, Node};
use super::lower::lower;
use super::place::place;
use super::report::Tally;
use super::search::{Searched, is_worthwhile, search};
use super::sites::{Site, sites};
use super::skeleton::Skeleton;
use super::store::Store;
use super::terms::{Stage, Terms};
use super::{Context, Inquiry, Strategy};
use crate::ir::Op;
use crate::rule::{Action, Claim};
use crate::source::{Diagnostic, Severity};

/// How many searches may follow one another, each from the refinements that the last one chose.
const MAX_ROUNDS: usize = 4;
/// Another search goes over the whole function, so a large one needs enough refinements to pay for that.
const TERMS_FOR_ANY_ROUND: usize = 2048;
const TERMS_PER_REFINEMENT: usize = 32;
/// How often a function is lowered again after branches or loops were found to be equal.
const MAX_LOWERINGS: usize = 4;
/// How many terms may be replaced outright in any function, and how many more for each op.
const BASE_REWRITES: u64 = 10_000;
const REWRITES_PER_OP: u64 = 16;

/// A function as terms, and what each of them has become so far.
pub(super) struct Lowered<'a> {
    pub terms: Terms<'a>,
    pub skeleton: Skeleton,
    image: Vec<Option<Id>>,
    pub roots: Vec<Id>,
}

impl<'a> Lowered<'a> {
    pub fn new(
        function: &Op,
        early: bool,
        stage: Stage,
        context: &'a Context<'a>,
        tally: &'a mut Tally,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut size = 0;
        function.walk(&mut |op| size += op.results().len().max(1));
        let mut terms = Terms::new(Store::new(context), stage, size, tally);
        terms.fuel = match context.options.strategy {
            Strategy::Greedy { max_rewrites: Some(most) } => most,
            _ if context.options.is_limited => BASE_REWRITES + REWRITES_PER_OP * size as u64,
            _ => u64::MAX,
        };
        let is_asked = |inquiry: &&Inquiry| {
            inquiry.function.as_ref().is_none_or(|name| function.symbol().is_some_and(|own| *own == **name))
        };
        terms.trace = context.options.inquiry.as_ref().filter(is_asked).map(|_| Box::default());
        let skeleton = lower(function, early, size, &mut terms, diagnostics);
        let (image, roots) = ((0..terms.nodes.len()).map(|id| Some(id.into())).collect(), skeleton.roots.clone());
        Self { terms, skeleton, image, roots }
    }

    /// The image and the roots after each live term has become what `step` gives.
    fn after(&self, step: &[Option<Id>]) -> (Vec<Option<Id>>, Vec<Id>) {
        let next = |term: Id| step.get(usize::from(term)).copied().flatten();
        (
            self.image.iter().map(|term| term.and_then(next)).collect(),
            self.roots.iter().filter_map(|&root| next(root)).collect(),
        )
    }

    /// Tries the rules of `stage` on every live term. One for which `replacement` gives another becomes that.
    pub fn simplify(&mut self, stage: Stage, replacement: impl Fn(Id) -> Option<Id>) {
        self.terms.begin(stage);
        let step = self.terms.simplify_all(&self.roots, replacement);
        (self.image, self.roots) = self.after(&step);
        self.advance_trace(Some(&step));
    }

    fn advance_trace(&mut self, step: Option<&[Option<Id>]>) {
        self.terms.trace.iter_mut().for_each(|trace| trace.advance(&self.terms.nodes, step));
    }

    fn wants_picture(&self) -> bool {
        self.terms.trace.is_some()
            && self.terms.store.context.options.inquiry.as_ref().is_some_and(|inquiry| inquiry.pictures)
    }

    fn sites(&self, image: &[Option<Id>], roots: &[Id]) -> Option<(Vec<Site>, f64)> {
        (self.skeleton.scopes.len() > 1).then(|| sites(&self.terms, &self.skeleton, image, roots))
    }

    fn saturate(&mut self) {
        let mut budget = None;
        for _ in 0..MAX_ROUNDS {
            let live = self.terms.live(&self.roots);
            if !(is_worthwhile(&mut self.terms, &live) || budget.is_none() && self.wants_picture()) {
                return;
            }
            let budget = budget.get_or_insert_with(|| {
                let facts =
                    self.terms.store.facts.iter().zip(&self.terms.nodes).zip(&live).filter(|(_, is_live)| **is_live);
                let tensor_ops = facts
                    .clone()
                    .filter(|((facts, node), _)| facts.ty.shaped().is_some() && node.label.head().is_some());
                Budget::new(self.terms.store.context.options.is_limited, facts.count(), tensor_ops.count())
            });
            if !(self.round(&live, budget) | self.fold_what_search_left()) {
                return;
            }
        }
        self.terms.tally.ran_out = true;
    }

    /// See [`Store::folds_floats`]. Says whether there was anything.
    fn fold_what_search_left(&mut self) -> bool {
        let has_work =
            self.terms.store.context.index.has_reals && self.terms.has_foldable(&self.terms.live(&self.roots));
        if has_work {
            self.simplify(Stage::Fold, |_| None);
            self.terms.begin(Stage::Refine);
        }
        has_work
    }

    /// Searches and extracts, and says whether another search is worth making.
    fn round(&mut self, live: &[bool], budget: &mut Budget) -> bool {
        let before = self.sites(&self.image, &self.roots);
        self.terms.store.facts = Vec::new();
        let searched = search(&mut self.terms, live, budget);
        let class = |term: Id| searched.classes[usize::from(term)].expect("what a live term uses is live");
        let input = self.terms.nodes.iter().enumerate().filter(|(term, _)| live[*term]).map(|(term, node)| {
            let node = Node { label: node.label, children: node.children.iter().copied().map(class).collect() };
            (class(term.into()), node, before.as_ref().map_or(Site::ONLY, |(sites, _)| sites[term]))
        });
        let roots: Vec<_> = self.roots.iter().copied().map(class).collect();
        let mut extractor = Extractor::new(&searched, &self.terms.store, input, &roots);
        extractor.improve(&searched, &roots);
        let wants_picture = self.wants_picture();
        if let Some(trace) = &mut self.terms.trace {
            trace.prove(&self.terms.store, &searched, &extractor);
            if wants_picture {
                trace.draw(&self.terms.store, &searched, &extractor, &roots);
            }
        }
        self.terms.recall_facts();
        let (terms, refined) = self.write_back(&extractor, &roots, &searched);
        let step: Vec<_> = searched.classes.iter().map(|class| terms[usize::from((*class)?)]).collect();
        let (image, roots) = self.after(&step);
        // Extraction takes a value that is needed in several scopes to be shared wherever it may be.
        if before.zip(self.sites(&image, &roots)).is_some_and(|((_, before), (_, after))| after > before) {
            self.advance_trace(None);
            return false;
        }
        self.advance_trace(Some(&step));
        (self.image, self.roots) = (image, roots);
        refined > 0
            && live.iter().filter(|&&is_live| is_live).count() <= TERMS_FOR_ANY_ROUND + TERMS_PER_REFINEMENT * refined
    }

    /// Makes the chosen nodes terms, trying the refinements on each. Returns the term of each needed class, and
    /// how many of them are refinements that the search has not seen through.
    fn write_back(&mut self, extractor: &Extractor, roots: &[Id], searched: &Searched) -> (Vec<Option<Id>>, usize) {
        let (mut terms, mut work, mut refined) = (vec![None::<Id>; searched.graph.ids()], roots.to_vec(), 0);
        let mut simplified = Vec::new();
        work.reverse();
        while let Some(&class) = work.last() {
            let (node, pending) = (extractor.choice(class), work.len());
            if terms[usize::from(class)].is_none() {
                work.extend(node.children.iter().rev().filter(|&&child| terms[usize::from(child)].is_none()));
            }
            if work.len() == pending && work.pop().is_some() && terms[usize::from(class)].is_none() {
                let node = Node {
                    label: node.label,
                    children: node.children.iter().filter_map(|&child| terms[usize::from(child)]).collect(),
                };
                let (is_offer, written) = if node.label == Label::Refined {
                    (true, node.children[0])
                } else {
                    (false, self.terms.intern(node))
                };
                let term = self.terms.simplified(written);
                refined += usize::from(is_offer || term != written);
                terms[usize::from(class)] = Some(term);
                simplified.extend((term != written).then_some((class, written)));
            }
        }
        self.terms.trace.iter_mut().for_each(|trace| trace.after_extraction(searched, extractor, &simplified));
        (terms, refined)
    }

    /// Rewrites `function` to compute the terms, and says whether it changed.
    pub fn place(&self, function: &mut Op) -> bool {
        place(function, &self.terms, &self.skeleton, &self.image, &self.roots)
    }
}

/// The cost of `function` as it stands.
pub(super) fn cost(function: &Op, early: bool, context: &Context) -> f64 {
    Lowered::new(function, early, Stage::Legalize, context, &mut Tally::default(), &mut Vec::new()).skeleton.cost
}

/// Optimizes `function`, unless one of the `diagnostics` that this adds is an error.
pub(super) fn optimize(
    function: &mut Op,
    early: bool,
    context: &Context,
    tally: &mut Tally,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let stage = if context.options.strategy == Strategy::Saturate { Stage::Refine } else { Stage::Greedy };
    for lowering in 0..MAX_LOWERINGS {
        let (has_legalizations, mut found) = (context.index.has_legalizations, Vec::new());
        let mut lowered = Lowered::new(
            function,
            early,
            if has_legalizations { Stage::Legalize } else { stage },
            context,
            tally,
            &mut found,
        );
        if has_legalizations {
            lowered.simplify(stage, |_| None);
        }
        if stage == Stage::Refine {
            lowered.saturate();
        }
        let rules = context.index.rules;
        found.extend(lowered.terms.endless.map(|rule| {
            let message = format!("the legalization `{}` does not come to an end", rules.rules[rule].name);
            context.source.excerpt(function.span().unwrap_or_default()).error(message)
        }));
        let has_failed = found.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        diagnostics.extend(found.into_iter().filter(|_| lowering == 0 || has_failed));
        if has_failed {
            return;
        }
        let explanation =
            context.options.inquiry.as_ref().and_then(|inquiry| lowered.terms.explanation(function, inquiry));
        let has_changed = lowered.place(function);
        let skeleton = lowered.skeleton;
        tally.has_changed |= has_changed;
        tally.explanations.extend(explanation);
        if !skeleton.needs_cleanup && skeleton.scopes.len() <= 1 {
            return;
        }
        let mut cleanup = Cleanup::new(context, early, &skeleton.erasable);
        let has_shared = skeleton.needs_cleanup && cleanup.share(function);
        cleanup.remove_dead(function);
        tally.has_changed |= cleanup.removed > 0;
        for op in &cleanup.erased {
            let erasure = context
                .index
                .op(op.name())
                .notices
                .iter()
                .find(|entry| entry.claim == Claim::Erasable && matches!(entry.variant.action, Action::Erase));
            erasure.inspect(|entry| tally.fire(entry.variant.rule));
        }
        if !has_shared {
            return;
        }
    }
}
