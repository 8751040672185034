//! Choosing one node for each class that is needed.
//!
//! It starts from the input's own choice and keeps a count of each class's uses. A move to another node is kept only
//! if the exact cost of the shared graph falls. So the result is never worse than the input, has no cycle, counts a
//! shared value once, and leaves ties to the input; and a move takes time only for what it changes.

use egg::Id;
use hashbrown::HashMap;

use super::graph::Classes;
use super::language::{Label, Node};
use super::search::{Offer, Searched};
use super::sites::Site;
use super::store::Store;

const NONE: u32 = u32::MAX;
/// How many classes one move may look at.
const MAX_VISITS: usize = 4096;
/// How often the needed classes are gone over.
const MAX_PASSES: usize = 4;
/// The most users of one value that move together to be rid of it.
const MAX_GROUP: u32 = 8;

#[derive(Clone, Copy)]
struct Class {
    /// The position of its chosen node.
    choice: u32,
    uses: u32,
    /// No needed class has a lower rank than those that it uses.
    rank: u32,
    /// The number of the last walk that entered it, doubled, plus one once the walk has left it.
    visit: u32,
    site: Site,
}

pub(super) struct Extractor<'a> {
    graph: &'a Classes,
    /// The cost of each node; infinite for one that may not be chosen.
    costs: Vec<f64>,
    classes: Vec<Class>,
    walks: u32,
    /// The earlier state of each class that the moves on trial have changed, and whether it moved.
    journal: Vec<(Id, Class, bool)>,
    stack: Vec<(Id, u32)>,
    work: Vec<Id>,
}

impl<'a> Extractor<'a> {
    /// `input` gives each live term's class, its node with classes for children, and its site, children first.
    pub fn new(
        searched: &'a Searched,
        store: &Store,
        input: impl Iterator<Item = (Id, Node, Site)>,
        roots: &[Id],
    ) -> Self {
        let graph = &searched.graph;
        let blank = Class { choice: NONE, uses: 0, rank: NONE, visit: 0, site: Site::ONLY };
        let mut extractor = Self {
            graph,
            costs: graph.entries().map(|(class, node)| store.cost(&graph.nodes[node], class)).collect(),
            classes: vec![blank; graph.ids()],
            walks: 0,
            journal: Vec::new(),
            stack: Vec::new(),
            work: Vec::new(),
        };
        for (rank, (id, node, site)) in input.enumerate() {
            let class = &mut extractor.classes[usize::from(id)];
            if class.choice != NONE {
                class.site = class.site.join(site);
                continue;
            }
            let mut swapped = node.clone();
            if store.is_commutative(node.label) {
                swapped.children.swap(0, 1);
            }
            let choice = extractor.graph.class(id).find(|&at| graph.nodes[at] == node || graph.nodes[at] == swapped);
            *class = Class {
                choice: choice.expect("a term's node stays in its class") as u32,
                rank: rank as u32,
                site,
                ..blank
            };
        }
        let is_input = |at: usize, class: Id| extractor.classes[usize::from(class)].choice as usize == at;
        let banned = graph.entries().filter(|&(class, at)| {
            !searched.illegal.is_empty() && searched.illegal.contains(&at) && !is_input(at, class)
        });
        for (_, at) in banned.collect::<Vec<_>>() {
            extractor.costs[at] = f64::INFINITY;
        }
        extractor.work.extend(roots);
        extractor.acquire();
        extractor
    }

    #[inline]
    fn class(&self, id: Id) -> &Class {
        &self.classes[usize::from(id)]
    }

    #[inline]
    fn children(&self, node: u32) -> &'a [Id] {
        &self.graph.nodes[node as usize].children
    }

    /// The position of the node chosen for `id`, if the class is needed.
    pub fn chosen(&self, id: Id) -> Option<usize> {
        Some(self.class(id)).filter(|class| class.uses > 0).map(|class| class.choice as usize)
    }

    pub fn choice(&self, id: Id) -> &'a Node {
        &self.graph.nodes[self.class(id).choice as usize]
    }

    /// Adds a use to each class in `work`, and returns the cost of those that this makes needed.
    fn acquire(&mut self) -> f64 {
        self.count_uses(1, 1)
    }

    /// The reverse.
    fn release(&mut self) -> f64 {
        self.count_uses(-1, 0)
    }

    #[inline]
    fn count_uses(&mut self, change: i32, turning_point: u32) -> f64 {
        let mut cost = 0.0;
        while let Some(id) = self.work.pop() {
            let class = &mut self.classes[usize::from(id)];
            class.uses = class.uses.wrapping_add_signed(change);
            if class.uses == turning_point {
                cost += self.costs[class.choice as usize] * class.site.weight;
                self.work.extend(&self.graph.nodes[class.choice as usize].children);
            }
        }
        cost
    }

    /// Points `id` at `node`, and returns the cost added and the cost saved.
    fn switch(&mut self, id: Id, node: u32) -> (f64, f64) {
        let Class { choice: old, uses, site, .. } = *self.class(id);
        self.classes[usize::from(id)].choice = node;
        if uses == 0 {
            return (0.0, 0.0);
        }
        self.work.extend(self.children(node));
        let added = self.acquire() + self.costs[node as usize] * site.weight;
        self.work.extend(self.children(old));
        (added, self.release() + self.costs[old as usize] * site.weight)
    }

    /// Walks what `node` would bring in below `mover`, and gives it the mover's site and rank. Fails on a cycle, on a
    /// class with no choice, and on a value that is computed out of the mover's reach.
    fn prepare(&mut self, mover: Id, node: u32) -> Option<()> {
        let Class { rank, site, .. } = *self.class(mover);
        self.walks += 1;
        let (entered, mut visits) = (2 * self.walks, 0);
        self.classes[usize::from(mover)].visit = entered;
        self.stack.clear();
        self.stack.push((mover, 0));
        while let Some((id, next)) = self.stack.last_mut().map(|(id, next)| (*id, std::mem::replace(next, *next + 1))) {
            let Some(&child) = self.children(if id == mover { node } else { self.class(id).choice }).get(next as usize)
            else {
                self.classes[usize::from(id)].visit = entered + 1;
                self.stack.pop();
                continue;
            };
            let class = *self.class(child);
            let is_needed = class.uses > 0;
            let is_out_of_reach =
                || is_needed && self.costs[class.choice as usize] > 0.0 && !site.may_share(&class.site);
            if class.visit == entered || class.choice == NONE || visits > MAX_VISITS || is_out_of_reach() {
                return None;
            } else if class.visit != entered + 1 && (!is_needed || class.rank >= rank) {
                visits += 1;
                self.journal.push((child, class, false));
                self.classes[usize::from(child)] =
                    Class { rank, visit: entered, site: if is_needed { class.site } else { site }, ..class };
                self.stack.push((child, 0));
            }
        }
        Some(())
    }

    /// Makes a move on trial, and returns the cost added and the cost saved.
    fn try_move(&mut self, id: Id, node: u32) -> Option<(f64, f64)> {
        self.costs[node as usize].is_finite().then(|| self.prepare(id, node))??;
        self.journal.push((id, *self.class(id), true));
        Some(self.switch(id, node))
    }

    /// Takes back the moves on trial, down to this length of the journal.
    fn undo(&mut self, length: usize) {
        while self.journal.len() > length
            && let Some((id, old, has_moved)) = self.journal.pop()
        {
            if has_moved {
                self.switch(id, old.choice);
            }
            let class = &mut self.classes[usize::from(id)];
            (class.rank, class.site) = (old.rank, old.site);
        }
    }

    /// Of the nodes of `id` that are `allowed`, the one whose move changes the cost for the best, and that change.
    fn best_move(&mut self, id: Id, allowed: impl Fn(&Node) -> bool) -> Option<(u32, f64)> {
        let (length, mut best) = (self.journal.len(), None::<(u32, f64)>);
        for node in self.graph.class(id).map(|node| node as u32) {
            if node != self.class(id).choice && allowed(&self.graph.nodes[node as usize]) {
                let change = self.try_move(id, node).map(|(added, saved)| change(added, saved));
                self.undo(length);
                best = change
                    .filter(|&change| best.is_none_or(|(_, least)| change < least))
                    .map(|change| (node, change))
                    .or(best);
            }
        }
        best
    }

    /// Keeps the moves on trial if they lower the cost, and says whether they did.
    fn settle(&mut self, moves: Option<(f64, f64)>) -> bool {
        let is_better = moves.is_some_and(|(added, saved)| change(added, saved) < 0.0);
        if is_better {
            self.journal.clear()
        } else {
            self.undo(0)
        }
        is_better
    }

    /// The needed classes that have a choice to make, each after those that it uses.
    fn open_classes(&self) -> Vec<Id> {
        let mut open: Vec<_> = (0..self.classes.len())
            .map(Id::from)
            .filter(|&id| self.class(id).uses > 0 && self.graph.class(id).len() > 1)
            .collect();
        open.sort_by_key(|&id| (self.class(id).rank, std::cmp::Reverse(id)));
        open
    }

    /// Improves the choice, and says whether it changed.
    pub fn improve(&mut self, searched: &Searched, roots: &[Id]) -> bool {
        self.guess(roots);
        let joint = searched.offers.iter().filter(|offer| offer.replacements.len() > 1);
        let moves = |offer: &Offer| {
            offer.replacements.iter().filter_map(|&(old, new)| Some((old, self.offered(old, new)?))).collect()
        };
        let joint: Vec<Vec<_>> = joint.map(moves).collect();
        let mut has_changed = false;
        for moves in &joint {
            let total =
                moves.iter().try_fold((0.0, 0.0), |sum, &(id, node)| self.try_move(id, node).map(|one| add(sum, one)));
            has_changed |= self.settle(total);
        }
        // The roots of one offer are replaced together or not at all, so from here on they stay as they are.
        for &(id, offered) in joint.iter().flatten() {
            let choice = self.class(id).choice as usize;
            let others = self
                .graph
                .class(id)
                .filter(|&node| node != choice && (choice == offered as usize || node == offered as usize));
            others.for_each(|node| self.costs[node] = f64::INFINITY);
        }
        for _ in 0..MAX_PASSES {
            let mut has_moved = false;
            for id in self.open_classes() {
                let best = (self.class(id).uses > 0).then(|| self.best_move(id, |_| true)).flatten();
                if let Some((node, _)) = best.filter(|&(_, change)| change < 0.0) {
                    let total = self.try_move(id, node);
                    has_moved |= self.settle(total);
                }
            }
            if !(self.move_groups() | has_moved) {
                break;
            }
            has_changed = true;
        }
        has_changed
    }

    /// The position of the node that offers `new` in place of `old`.
    fn offered(&self, old: Id, new: Id) -> Option<u32> {
        self.graph
            .class(old)
            .find(|&node| self.graph.nodes[node] == Node::new(Label::Refined, &[new]))
            .map(|node| node as u32)
    }

    /// Tries to be rid of each shared value by moving all its users at once, where no one move pays by itself.
    fn move_groups(&mut self) -> bool {
        let (mut users, mut order, mut has_moved) = (HashMap::<Id, Vec<Id>>::new(), Vec::new(), false);
        for user in self.open_classes() {
            for &child in self.children(self.class(user).choice) {
                if (2..=MAX_GROUP).contains(&self.class(child).uses)
                    && self.costs[self.class(child).choice as usize] > 0.0
                {
                    let known = users.entry(child).or_default();
                    order.extend(known.is_empty().then_some(child));
                    known.push(user);
                }
            }
        }
        for shared in order.into_iter().filter(|shared| users[shared].len() > 1) {
            if users[&shared].len() as u32 != self.class(shared).uses {
                continue;
            }
            let moves = users[&shared].iter().try_fold((0.0, 0.0), |sum, &user| {
                if !self.choice(user).children.contains(&shared) {
                    return Some(sum);
                }
                let (node, _) = self.best_move(user, |node| !node.children.contains(&shared))?;
                self.try_move(user, node).map(|one| add(sum, one))
            });
            has_moved |= self.settle(moves);
        }
        has_moved
    }

    /// Gives each class that the input does not need its cheapest node as a tree, for moves to build on.
    ///
    /// A needed class that is shared will be there anyway, and counts as free; one that no choice reaches past
    /// counts only its own node. So what lies far upstream does not drown the local differences.
    fn guess(&mut self, roots: &[Id]) {
        let mut is_reached = vec![false; self.classes.len()];
        for (_, node) in self
            .graph
            .entries()
            .filter(|&(id, node)| self.class(id).uses == 0 || self.class(id).choice as usize != node)
        {
            self.children(node as u32).iter().for_each(|&child| is_reached[usize::from(child)] = true);
        }
        let is_open = |id: Id| {
            self.graph.class(id).len() > 1
                || self.choice(id).children.iter().any(|&child| is_reached[usize::from(child)])
        };
        let first_estimate = |id: Id| match self.class(id) {
            class if class.uses > 1 => 0.0,
            class if class.uses == 1 && !is_open(id) => self.costs[class.choice as usize],
            _ => f64::INFINITY,
        };
        let mut estimates: Vec<_> = (0..self.classes.len()).map(Id::from).map(first_estimate).collect();
        let order = self.open_order(roots, &estimates);
        for _ in 0..2 * MAX_PASSES {
            let mut has_changed = false;
            for &id in &order {
                for node in self.graph.class(id) {
                    // Counted as a tree, a form that shares a value can look dearer than the input's, which it would replace.
                    let leads_back = self.graph.nodes[node].label == Label::Refined
                        && self.class(self.children(node as u32)[0]).uses > 0;
                    if leads_back && self.class(id).uses == 0 {
                        continue;
                    }
                    let estimate = self.costs[node]
                        + self.children(node as u32).iter().map(|&child| estimates[usize::from(child)]).sum::<f64>();
                    if estimate < estimates[usize::from(id)] {
                        (estimates[usize::from(id)], has_changed) = (estimate, true);
                        let class = &mut self.classes[usize::from(id)];
                        class.choice = if class.uses == 0 { node as u32 } else { class.choice };
                    }
                }
            }
            if !has_changed {
                break;
            }
        }
    }

    /// The classes below `roots` whose estimate is open, children first as far as cycles allow.
    fn open_order(&self, roots: &[Id], estimates: &[f64]) -> Vec<Id> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.classes.len()]);
        let mut work: Vec<_> = roots.iter().map(|&root| (root, false)).collect();
        while let Some((id, is_done)) = work.pop() {
            if is_done {
                order.push(id);
            } else if !std::mem::replace(&mut seen[usize::from(id)], true) {
                work.extend(estimates[usize::from(id)].is_infinite().then_some((id, true)));
                let children = self.graph.class(id).flat_map(|node| self.children(node as u32));
                work.extend(children.filter(|&&child| !seen[usize::from(child)]).map(|&child| (child, false)));
            }
        }
        order
    }
}

/// The change in cost, or zero where it is no more than rounding.
fn change(added: f64, saved: f64) -> f64 {
    if (added - saved).abs() <= saved * 1e-12 { 0.0 } else { added - saved }
}

fn add(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (a.0 + b.0, a.1 + b.1)
}
