//! A function's pure ops as shared terms, and the rewrites that replace terms outright.
//!
//! A refinement is not an equality, so it must never merge two classes. It is applied here instead, as each term is
//! made: the old term is never used again, and the e-graph never sees it.

use std::hash::BuildHasher;
use std::num::NonZeroU32;

use egg::Id;
use hashbrown::{DefaultHashBuilder, HashSet, HashTable};

use super::build::{Plan, Site};
use super::explain::Trace;
use super::index::{Entry, Group};
use super::language::{Label, Node};
use super::matcher::{Matcher, View};
use super::report::Tally;
use super::store::Store;
use crate::rule::Claim;

/// How many rewrites may each lead to the next.
const MAX_CHAIN: usize = 64;

/// Which rules replace terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    Legalize,
    /// Those, then constant folding, then the refinements that cost no more.
    Refine,
    /// The same, but tensors are folded too.
    Fold,
    /// All of them, whatever they cost.
    Greedy,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The rules of this stage have not been tried on it.
    Untried,
    /// They are being tried.
    Open,
    Becomes(Id),
}

/// A term's number is above those of its children.
pub(super) struct Terms<'a> {
    pub store: Store<'a>,
    pub nodes: Vec<Node>,
    /// For each term, the first that has it as its latest child. Most terms are found there, and not in `ids`.
    first_users: Vec<Option<NonZeroU32>>,
    ids: HashTable<(Id, u32)>,
    hasher: DefaultHashBuilder,
    states: Vec<State>,
    stage: Stage,
    /// Terms with a refinement that only extraction can weigh.
    pub undecided: HashSet<Id>,
    /// How many more rewrites may be made.
    pub fuel: u64,
    chain: usize,
    /// A legalization that does not come to an end.
    pub endless: Option<usize>,
    pub matcher: Matcher,
    spare_plans: Vec<Plan>,
    pub tally: &'a mut Tally,
    pub trace: Option<Box<Trace>>,
}

impl<'a> Terms<'a> {
    pub fn new(mut store: Store<'a>, stage: Stage, size: usize, tally: &'a mut Tally) -> Self {
        // Room that is never used takes no memory, while growing would hold two copies.
        let room = 2 * size;
        store.facts.reserve(room);
        Self {
            store,
            nodes: Vec::with_capacity(room),
            first_users: Vec::with_capacity(room),
            ids: HashTable::with_capacity(size / 2),
            hasher: DefaultHashBuilder::default(),
            states: Vec::with_capacity(room),
            stage,
            undecided: HashSet::new(),
            fuel: u64::MAX,
            chain: 0,
            endless: None,
            matcher: Matcher::default(),
            spare_plans: Vec::new(),
            tally,
            trace: None,
        }
    }

    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[usize::from(id)]
    }

    pub fn begin(&mut self, stage: Stage) {
        self.stage = stage;
        self.states.fill(State::Untried);
    }

    /// Works out the facts of the terms again, after a search has used their room for those of its classes.
    pub fn recall_facts(&mut self) {
        self.store.facts.clear();
        self.store.facts.reserve(self.nodes.capacity());
        for (id, node) in self.nodes.iter().enumerate() {
            let facts = self.store.analyse(node, id.into(), true);
            self.store.facts.push(facts);
        }
    }

    /// The term of `node`, with no rule tried.
    #[inline]
    pub fn intern(&mut self, mut node: Node) -> Id {
        self.store.normalize(&mut node);
        let id = Id::from(self.nodes.len());
        let first_user = node.children.iter().max().map(|&latest| &mut self.first_users[usize::from(latest)]);
        match first_user {
            Some(unused @ None) => *unused = NonZeroU32::new(self.nodes.len() as u32),
            Some(Some(first)) if self.nodes[first.get() as usize] == node => return Id::from(first.get() as usize),
            _ => {
                let hash = self.hasher.hash_one(&node) as u32;
                let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                let is_same = |&(id, stored): &(Id, u32)| stored == hash && self.nodes[usize::from(id)] == node;
                let (known, _) =
                    *self.ids.entry(spread(hash), is_same, |&(_, hash)| spread(hash)).or_insert((id, hash)).get();
                if known != id {
                    return known;
                }
            }
        }
        let facts = self.store.analyse(&node, id, true);
        self.store.facts.push(facts);
        self.nodes.push(node);
        self.first_users.push(None);
        self.states.push(State::Untried);
        id
    }

    /// The term that `node` becomes.
    #[inline]
    pub fn simplify(&mut self, node: Node) -> Id {
        let id = self.intern(node);
        self.simplified(id)
    }

    /// What the term `id` becomes, given that its children stay as they are.
    #[inline]
    pub fn simplified(&mut self, id: Id) -> Id {
        match self.states[usize::from(id)] {
            State::Becomes(new) => new,
            State::Open => id,
            State::Untried => {
                self.states[usize::from(id)] = State::Open;
                let new = self.rewrite(id).unwrap_or(id);
                self.states[usize::from(id)] = State::Becomes(new);
                new
            }
        }
    }

    fn rewrite(&mut self, id: Id) -> Option<Id> {
        let node = self.node(id);
        if let Label::Result(index) = node.label
            && self.node(node.children[0]).label == Label::Results
        {
            return Some(self.node(node.children[0]).children[index as usize]);
        }
        let info = self.store.info(node.label).filter(|_| !matches!(node.label, Label::Effect(_)))?;
        if let Some(new) = self.apply_first(&info.legalizations, id, None) {
            return Some(new);
        }
        match self.stage {
            Stage::Legalize => None,
            Stage::Refine | Stage::Fold => {
                self.fold(id, self.stage == Stage::Fold).or_else(|| self.apply_first(&info.refinements, id, None))
            }
            Stage::Greedy => self.fold(id, true).or_else(|| self.apply_first(&info.rewrites, id, None)),
        }
    }

    /// What takes the place of the op with effects `id`, which stands at this moment.
    pub fn rewrite_effect(&mut self, id: Id, moment: u32) -> Option<Id> {
        let info = self.store.info(self.node(id).label)?;
        self.apply_first(&info.legalizations, id, Some(moment))
            .or_else(|| self.apply_first(&info.rewrites, id, Some(moment)))
    }

    /// Whether one of the `live` terms is an op whose value is known.
    pub fn has_foldable(&self, live: &[bool]) -> bool {
        let mut terms = self.nodes.iter().zip(&self.store.facts).zip(live);
        terms.any(|((node, facts), &is_live)| is_live && matches!(node.label, Label::Op(_)) && facts.constant.is_some())
    }

    /// The constant that a term computes. A tensor's ops are left for other rules to see, unless `tensors`.
    #[inline]
    fn fold(&mut self, id: Id, tensors: bool) -> Option<Id> {
        let (node, facts) = (self.node(id), self.store.facts(id));
        let Label::Op(head) = node.label else { return None };
        let (head, context) = (self.store.head(head), self.store.context);
        let values = match facts.constant {
            Some(value) if tensors || facts.ty.shaped().is_none() => [value].into(),
            None if head.key.results.len() > 1 => self.store.fold(head, node)?,
            _ => return None,
        };
        let label = node.label;
        let constants = values.iter().map(|&value| self.store.folded(label, value).map(|node| self.intern(node)));
        let constants: super::language::Children = constants.collect::<Option<_>>()?;
        let new = if let [only] = constants[..] {
            only
        } else {
            self.intern(Node { label: Label::Results, children: constants })
        };
        let (rule, _) = context.folding?;
        self.tally.fire(rule);
        self.trace.iter_mut().for_each(|trace| trace.fold(&self.nodes, rule, id, new));
        Some(new)
    }

    /// Applies the first entry in `groups` that can replace `id`.
    #[inline]
    fn apply_first(&mut self, groups: &'a [Group], id: Id, moment: Option<u32>) -> Option<Id> {
        if groups.is_empty() {
            return None;
        }
        for entry in self.store.candidates(groups, self.node(id)) {
            self.matcher.run(
                &self.store,
                &View::of_terms(&self.nodes),
                &entry.variant,
                id,
                &self.nodes[usize::from(id)],
                None,
            );
            if self.matcher.has_matches()
                && let Some(new) = self.apply(entry, id, moment)
            {
                return Some(new);
            }
        }
        None
    }

    /// Applies the first of the matcher's matches that has a right side and is worth it.
    fn apply(&mut self, entry: &Entry, id: Id, moment: Option<u32>) -> Option<Id> {
        let is_required = entry.claim == Claim::Required;
        let site = Site { root: self.node(id).label, moment, wants_cost: !is_required && self.stage != Stage::Greedy };
        let mut plan = self.spare_plans.pop().unwrap_or_default();
        let budget = self.store.cost(self.node(id), id);
        let is_planned = self.matcher.matches().any(|found| {
            let has_value = plan.build(&mut self.store, &entry.variant, found, site) && plan.results[0].0 != id;
            if has_value && plan.cost > budget {
                self.undecided.insert(id);
            }
            has_value && plan.cost <= budget
        });
        let is_allowed = self.fuel > 0 && self.chain < MAX_CHAIN;
        let new = (is_planned && is_allowed).then(|| {
            self.fuel -= 1;
            self.chain += 1;
            self.trace.iter_mut().for_each(|trace| trace.replace(&self.nodes, entry.variant.rule, id, &plan));
            let mut comes_back = false;
            let new = plan.commit(|node| {
                let term = self.intern(node);
                comes_back |= term != id && self.states[usize::from(term)] == State::Open;
                let new = self.simplified(term);
                self.trace.iter_mut().for_each(|trace| trace.continue_with(id, term));
                new
            })[0];
            self.chain -= 1;
            self.endless = self.endless.or((is_required && comes_back).then_some(entry.variant.rule));
            new
        });
        if is_planned && !is_allowed {
            self.tally.ran_out = true;
            self.endless = self.endless.or(is_required.then_some(entry.variant.rule));
        }
        self.spare_plans.push(plan);
        new.filter(|&new| new != id).inspect(|_| self.tally.fire(entry.variant.rule))
    }

    /// The terms that use each term.
    pub fn users(&self) -> Vec<Vec<Id>> {
        let mut users = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            node.children.iter().for_each(|&child| users[usize::from(child)].push(Id::from(id)));
        }
        users
    }

    /// For each term, whether one of `roots` needs it.
    pub fn live(&self, roots: &[Id]) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        roots.iter().for_each(|&root| live[usize::from(root)] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if live[id] {
                node.children.iter().for_each(|&child| live[usize::from(child)] = true);
            }
        }
        live
    }

    /// Tries the rules of this stage on all that `roots` need, and returns what each of those terms becomes.
    /// A term for which `replacement` gives another becomes that instead.
    pub fn simplify_all(&mut self, roots: &[Id], replacement: impl Fn(Id) -> Option<Id>) -> Vec<Option<Id>> {
        let mut image: Vec<Option<Id>> = Vec::new();
        for (id, is_live) in self.live(roots).into_iter().enumerate() {
            image.push(is_live.then(|| {
                let mut node = self.nodes[id].clone();
                node.children.iter_mut().for_each(|child| *child = image[usize::from(*child)].unwrap_or(*child));
                let written = self.intern(node);
                let new = replacement(id.into()).unwrap_or_else(|| self.simplified(written));
                self.trace.iter_mut().for_each(|trace| trace.revisit(id.into(), written));
                new
            }));
        }
        image
    }
}
