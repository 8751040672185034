//! Trying every ordering or, if that costs too much, some.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::graph::{Graph, Observer};
use super::orderings::{Orderings, Progress, members};
use super::{Failure, Ordering, Outcome, StateId};

/// The most groups of prefixes of one length. It bounds the memory where many steps change little.
const MAX_GROUPS: usize = 1 << 19;
/// How many orderings the seeded search runs together, before it looks at which are best.
const BATCH: u64 = 32;
/// It varies the orderings of this many of the best outcomes.
const LEADERS: usize = 4;

/// Some orderings, or prefixes of them: their number, and the least by length and then by steps.
struct Bundle {
    count: u64,
    least: Ordering,
}

/// Where the orderings that were tried ended.
#[derive(Default)]
pub(super) struct Tally {
    ends: BTreeMap<StateId, Bundle>,
    /// By the step that fails and its message, with the error of the least prefix.
    stops: BTreeMap<(usize, String), (Bundle, usize)>,
}

impl Bundle {
    fn new(least: &[usize]) -> Self {
        Self { count: 0, least: least.to_vec() }
    }

    /// Adds `count` more, of which `example` is the least. Returns whether it is the least of all.
    fn add(&mut self, count: u64, example: &[usize]) -> bool {
        self.count += count;
        let is_least = (example.len(), example) < (self.least.len(), &self.least);
        if is_least {
            self.least = example.to_vec();
        }
        is_least
    }
}

impl Tally {
    fn end(&mut self, state: StateId, count: u64, ordering: &[usize]) {
        self.ends.entry(state).or_insert_with(|| Bundle::new(ordering)).add(count, ordering);
    }

    fn stop(&mut self, graph: &Graph, error: usize, count: u64, before: &[usize], step: usize) {
        let (key, prefix) = ((step, graph.errors[error].message.clone()), [before, &[step]].concat());
        let (bundle, shown) = self.stops.entry(key).or_insert_with(|| (Bundle::new(&prefix), error));
        if bundle.add(count, &prefix) {
            *shown = error;
        }
    }

    pub fn tried(&self) -> u64 {
        self.ends.values().chain(self.stops.values().map(|(bundle, _)| bundle)).map(|bundle| bundle.count).sum()
    }

    /// The outcomes, best first.
    fn outcomes(&self, graph: &Graph) -> Vec<Outcome> {
        let outcome = |(&state, bundle): (&StateId, &Bundle)| Outcome {
            state,
            measure: graph.measure(state),
            orderings: bundle.count,
            ordering: bundle.least.clone(),
        };
        let mut outcomes: Vec<_> = self.ends.par_iter().map(outcome).collect();
        outcomes.sort_by(|a, b| {
            let by_ordering = (a.ordering.len(), &a.ordering).cmp(&(b.ordering.len(), &b.ordering));
            a.measure.compare(&b.measure, graph.options.rank).then(by_ordering)
        });
        outcomes
    }

    pub fn finish(self, graph: &Graph) -> (Vec<Outcome>, Vec<Failure>) {
        let outcomes = self.outcomes(graph);
        let failures = self.stops.into_values().map(|(bundle, error)| Failure {
            error: graph.errors[error].clone(),
            orderings: bundle.count,
            prefix: bundle.least,
        });
        (outcomes, failures.sorted_by_key(|failure| Reverse(failure.orderings)).collect())
    }
}

/// Prefixes with the same future: they give one state, and leave the same steps to run.
struct Group {
    state: StateId,
    progress: Progress,
    prefixes: Bundle,
}

/// Tries every ordering, a step at a time, unless that would take more than its share of the budget.
pub(super) fn exhaust(graph: &mut Graph, orderings: &Orderings, observe: &Observer) -> Option<Tally> {
    let (share, mut tally) = (graph.options.budget - graph.options.budget / 4, Tally::default());
    let prefixes = Bundle { count: 1, least: Vec::new() };
    // A layer is in the order of its least prefixes, so the first prefix to reach a group is its least.
    let mut layer = vec![Group { state: StateId::INPUT, progress: Progress::START, prefixes }];
    while !layer.is_empty() {
        let choices = layer.iter().map(|group| (group, orderings.next_steps(group.progress))).collect_vec();
        let runs = graph.missing(choices.iter().flat_map(|&(group, set)| members(set).map(|step| (group.state, step))));
        if graph.runs + runs.len() as u64 > share {
            return None;
        }
        graph.expand(&runs, observe);
        let (mut next, mut positions) = (Vec::<Group>::new(), HashMap::new());
        for (group, steps) in choices {
            let Bundle { count, least } = &group.prefixes;
            graph.note_choice(group.state, steps);
            if orderings.is_complete(group.progress) {
                tally.end(group.state, *count, least);
            }
            for step in members(steps) {
                let progress = orderings.after(group.progress, step);
                match graph.edge(group.state, step)? {
                    Err(error) => tally.stop(graph, error, count * orderings.completions(progress), least, step),
                    Ok(state) => {
                        let position = *positions.entry((state, progress)).or_insert_with(|| {
                            next.push(Group { state, progress, prefixes: Bundle::new(&[least, &[step][..]].concat()) });
                            next.len() - 1
                        });
                        next[position].prefixes.count += count;
                    }
                }
            }
            if next.len() > MAX_GROUPS {
                return None;
            }
        }
        layer = next;
    }
    Some(tally)
}

/// Spends the rest of the budget on orderings that are drawn at random or varied from the best so far.
pub(super) fn sample(graph: &mut Graph, orderings: &Orderings, observe: &Observer) -> Tally {
    let (budget, longest) = (graph.options.budget, graph.plan.longest() as u64);
    let (mut rng, mut seen, mut tally) = (Rng::with_seed(graph.options.seed), HashSet::new(), Tally::default());
    let (mut leaders, mut draws) = (Vec::<Outcome>::new(), 0);
    loop {
        // An ordering that needs no new run still counts as a draw, so that the search ends.
        let affordable = (budget.saturating_sub(graph.runs) / longest).min(budget.saturating_sub(draws));
        let size = affordable.clamp(u64::from(draws == 0), BATCH);
        if size == 0 || seen.len() as u64 == orderings.total() {
            return tally;
        }
        draws += size;
        let drawn = (0..size).map(|_| {
            let leader = leaders.get(rng.u32(..2 * LEADERS as u32) as usize);
            vary(leader.map_or(&[], |leader| &leader.ordering), orderings, &mut rng)
        });
        let batch = drawn.filter(|ordering| seen.insert(ordering.clone())).collect_vec();
        follow(&batch, graph, orderings, &mut tally, &|done, _| observe(done, budget.max(done)));
        leaders = tally.outcomes(graph);
        leaders.truncate(LEADERS);
    }
}

/// `ordering` with one step moved or, where the plan forbids that, with another ending. Any ordering if it is empty.
fn vary(ordering: &[usize], orderings: &Orderings, rng: &mut Rng) -> Ordering {
    if ordering.is_empty() {
        return orderings.draw(&[], rng);
    }
    let [from, to] = [(); 2].map(|()| rng.u32(..ordering.len() as u32) as usize);
    let mut moved = ordering.to_vec();
    let step = moved.remove(from);
    moved.insert(to, step);
    if from != to && orderings.contains(&moved) { moved } else { orderings.draw(&ordering[..from], rng) }
}

/// Runs the orderings in `batch` side by side.
fn follow(batch: &[Ordering], graph: &mut Graph, orderings: &Orderings, tally: &mut Tally, observe: &Observer) {
    let mut walks = batch.iter().map(|ordering| (ordering, StateId::INPUT, Progress::START)).collect_vec();
    for depth in 0..=graph.plan.longest() {
        let runs = graph.missing(walks.iter().filter_map(|&(ordering, state, _)| Some((state, *ordering.get(depth)?))));
        graph.expand(&runs, observe);
        walks.retain_mut(|(ordering, state, progress)| {
            let Some(&step) = ordering.get(depth) else {
                tally.end(*state, 1, ordering);
                return false;
            };
            graph.note_choice(*state, orderings.next_steps(*progress));
            let edge = graph.edge(*state, step).expect("the missing runs have been made");
            match edge {
                Ok(next) => (*state, *progress) = (next, orderings.after(*progress, step)),
                Err(error) => tally.stop(graph, error, 1, &ordering[..depth], step),
            }
            edge.is_ok()
        });
    }
}
