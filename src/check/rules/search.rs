//! Finding the instances of one variant, and shrinking one that fails.

use hashbrown::HashMap;
use itertools::Itertools;

use super::Failure;
use super::trial::{Bench, Trial};
use crate::check::Verdict;
use crate::check::draw::Drawer;
use crate::check::instance::{Chooser, Instance, Miss, Obstacle, Pattern, Sketch, Tape};
use crate::ir::StructureKey;
use crate::rule::{Claim, Variant};

/// How many drawings are tried for each op of a pattern before it is taken to have no instance.
const DRAWINGS_FOR_THE_FIRST: u64 = 1500;
/// How many more are tried for each instance that is wanted.
const DRAWINGS_PER_CASE: u64 = 12;
/// A drawing is given up after so many repairs for each op in which it came no further.
const PATIENCE: u64 = 12;
/// How often the same instance is given new inputs, unless it has had them all.
const REPEATS: u32 = 3;
/// How many instances may have no semantics, if none has any, before the search ends.
const MOST_ERRORS: u64 = 64;
const MOST_SHRINKS: usize = 2000;

/// What came of one variant.
#[derive(Default)]
pub(super) struct Tested {
    /// The ops of its left side.
    pub ops: String,
    /// How many different instances were rewritten and had inputs decided, and how many of them had all.
    pub programs: u64,
    pub exhaustive: u64,
    pub inputs: u64,
    /// The furthest that a drawing came, if none was an instance.
    pub obstacle: Obstacle,
    /// Why an instance could not be compared, and whether that is the rule's doing.
    pub error: Option<(String, bool)>,
    pub failure: Option<Failure>,
}

struct Search<'a> {
    bench: &'a Bench<'a>,
    variant: &'a Variant,
    pattern: Pattern<'a>,
    drawer: Drawer,
    /// How many more times each instance that was seen is worth comparing.
    seen: HashMap<StructureKey, u32>,
    errors: u64,
    tested: Tested,
}

fn late_miss(obstacle: Obstacle) -> Miss {
    Miss { obstacle, progress: usize::MAX, blamed: Vec::new() }
}

/// Draws with the choices of `tape`, and adds to it those that were missing.
fn draw(pattern: &Pattern, tape: &mut Tape, drawer: Option<&mut Drawer>) -> Result<Instance, Miss> {
    let mut chooser = Chooser::new(std::mem::take(tape), drawer);
    let sketch = Sketch::draw(pattern, &mut chooser);
    let instance = sketch.and_then(|sketch| sketch.emit(&mut chooser).ok_or(late_miss(Obstacle::Types)));
    *tape = chooser.finish(instance.is_ok());
    instance
}

/// Tests `variant` on about `cases` instances.
pub(super) fn test_variant(bench: &Bench, variant: &Variant, cases: u64, seed: u64) -> Tested {
    let tested = Tested { ops: variant.ops().map(|op| op.name).join(" "), ..Tested::default() };
    if let Some(op) = variant.ops().find(|op| bench.rules.dialects().get(op.name).is_none()) {
        let error = format!("`{}` has no semantics: no dialect file describes it", op.name);
        return Tested { error: Some((error, true)), ..tested };
    }
    let (pattern, drawer) = (Pattern::new(bench.rules, variant), Drawer::new(seed, Vec::new()));
    let mut search = Search { bench, variant, pattern, drawer, seen: HashMap::new(), errors: 0, tested };
    search.run(cases);
    search.tested
}

impl Search<'_> {
    /// Climbs from a new tape, or from that of an earlier instance, by changing choices that are to blame and keeping
    /// each change that comes at least as far.
    fn run(&mut self, cases: u64) {
        let ops = self.variant.ops().count() as u64;
        let is_folding = self.bench.rules.rules[self.variant.rule].claim == Claim::Folds;
        let first = if is_folding { cases } else { DRAWINGS_FOR_THE_FIRST * ops };
        let (mut found, mut climb, mut stalled) = (Vec::<Tape>::new(), None::<(Tape, Miss)>, 0);
        for drawing in 0.. {
            let allowed = first + if found.is_empty() { 0 } else { cases.saturating_mul(DRAWINGS_PER_CASE) };
            let is_hopeless = found.is_empty() && self.errors >= MOST_ERRORS;
            let has_failed = self.tested.failure.as_ref().is_some_and(|failure| !failure.is_reversed());
            if drawing >= allowed || found.len() as u64 >= cases || is_hopeless || has_failed {
                break;
            }
            // Where instances are rare, most are found next to others.
            let odds = (2 + drawing / (found.len() as u64 + 1) / 8).min(8) as usize;
            let mut tape = match &climb {
                Some((tape, miss)) => self.disturbed(tape, &miss.blamed),
                None if found.is_empty() || self.drawer.one_in(odds) => Tape::default(),
                None => {
                    let earlier = &found[self.drawer.below(found.len())];
                    let once = self.disturbed(earlier, &[]);
                    self.disturbed(&once, &[])
                }
            };
            let Err(miss) = self.attempt(&mut tape) else {
                found.push(tape);
                (climb, stalled) = (None, 0);
                continue;
            };
            self.tested.obstacle = self.tested.obstacle.max(miss.obstacle);
            let best = climb.as_ref().map(|(_, best)| best.progress);
            stalled = if Some(miss.progress) > best { 0 } else { stalled + 1 };
            if stalled > PATIENCE * ops {
                (climb, stalled) = (None, 0);
            } else if Some(miss.progress) >= best {
                climb = Some((tape, miss));
            }
        }
    }

    /// `tape`, changed in one of the `blamed` lanes, or in any if there are none.
    fn disturbed(&mut self, tape: &Tape, blamed: &[usize]) -> Tape {
        // The first lane sets the style of all the others. Leaving it alone keeps the hard styles in the sample.
        let used = || tape.lanes.iter().positions(|lane| !lane.is_empty()).skip(1).collect();
        let (lanes, mut tape) = (if blamed.is_empty() { used() } else { blamed.to_vec() }, tape.clone());
        tape.disturb(lanes.get(self.drawer.below(lanes.len())).copied().unwrap_or(0), &mut self.drawer);
        tape
    }

    fn attempt(&mut self, tape: &mut Tape) -> Result<(), Miss> {
        let instance = draw(&self.pattern, tape, Some(&mut self.drawer))?;
        let key = instance.symbols.iter().fold(instance.function.clone(), |all, symbol| {
            all.with_region(crate::ir::Block { ops: vec![symbol.clone()], ..Default::default() }.into())
        });
        let key = StructureKey::new(&key, |_| 0);
        if self.seen.get(&key) == Some(&0) {
            return Ok(());
        }
        let seed = self.drawer.below(1000) as u64;
        let mut trial = self.bench.rewrite(self.variant, instance, seed).ok_or(late_miss(Obstacle::Engine))?;
        trial.options.both_ways &= self.tested.failure.is_none();
        match self.bench.compare(&trial) {
            Ok(Verdict::Agrees(coverage)) if trial.gained.is_none() => {
                (coverage.agreed > 0).then_some(()).ok_or(late_miss(Obstacle::Inputs))?;
                let (tested, left) = (&mut self.tested, self.seen.entry(key).or_insert(REPEATS));
                tested.programs += u64::from(*left == REPEATS);
                tested.exhaustive += u64::from(coverage.is_exhaustive);
                tested.inputs += coverage.agreed;
                *left = if coverage.is_exhaustive { 0 } else { *left - 1 };
            }
            Ok(verdict) => {
                let smallest = self.shrink(tape.clone(), trial, fault(&verdict));
                self.tested.failure = Some(self.bench.failure(&smallest));
            }
            Err(error) => {
                self.errors += 1;
                if !self.tested.error.as_ref().is_some_and(|(_, is_own)| *is_own) {
                    self.tested.error = Some((error.message, self.bench.is_to_blame(&trial)));
                }
                return Err(late_miss(Obstacle::Inputs));
            }
        }
        Ok(())
    }

    /// Lowers the choices of `tape` one at a time, for as long as the instance fails in the same way.
    fn shrink(&self, mut tape: Tape, mut trial: Trial, wanted: Option<bool>) -> Trial {
        const LOWEST: u32 = 6;
        let (mut tries, mut has_shrunk) = (0, true);
        while std::mem::take(&mut has_shrunk) {
            let places = tape.lanes.iter().enumerate().flat_map(|(lane, all)| (0..all.len()).map(move |at| (lane, at)));
            for ((lane, at), lower, is_last) in itertools::iproduct!(places.collect_vec(), 0..LOWEST, [true, false]) {
                if tape.lanes[lane].get(at).is_none_or(|&choice| choice <= lower) || tries >= MOST_SHRINKS {
                    continue;
                }
                let mut simpler = tape.clone();
                simpler.lanes[lane][at] = lower;
                simpler.lanes[lane].truncate(if is_last { at + 1 } else { usize::MAX });
                let Ok(instance) = draw(&self.pattern, &mut simpler, None) else { continue };
                tries += 1;
                let Some(mut other) = self.bench.rewrite(self.variant, instance, trial.options.seed) else { continue };
                other.options.both_ways &= wanted == Some(true);
                let is_alike = |verdict| fault(&verdict) == wanted && (wanted.is_some() || other.gained.is_some());
                if self.bench.compare(&other).is_ok_and(is_alike) {
                    (tape, trial, has_shrunk) = (simpler, other, true);
                }
            }
        }
        trial
    }
}

/// Whether the difference is in the reverse direction, if there is one.
fn fault(verdict: &Verdict) -> Option<bool> {
    if let Verdict::Differs(found) = verdict { Some(found.is_reversed) } else { None }
}
