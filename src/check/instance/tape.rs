//! The record of the choices that make an instance.

use smallvec::SmallVec;

use crate::check::draw::Drawer;

/// The choices for each part of an instance. Each part has a lane, so that changing one leaves the others as they
/// were. A lower choice is a simpler one.
#[derive(Clone, Default, PartialEq)]
pub(in crate::check) struct Tape {
    pub lanes: Vec<SmallVec<[u32; 8]>>,
}

impl Tape {
    /// Forgets the choices of a lane, or changes one of them.
    pub fn disturb(&mut self, lane: usize, drawer: &mut Drawer) {
        let Some(choices) = self.lanes.get_mut(lane).filter(|choices| !choices.is_empty()) else { return };
        if drawer.one_in(2) {
            choices.clear();
        } else {
            let at = drawer.below(choices.len());
            choices[at] = drawer.bits() as u32;
        }
    }
}

/// Reads a tape, and extends it where it ends.
pub(in crate::check) struct Chooser<'a> {
    tape: Tape,
    /// With none, each new choice is the simplest.
    drawer: Option<&'a mut Drawer>,
    cursors: Vec<usize>,
    lane: usize,
}

impl<'a> Chooser<'a> {
    pub fn new(tape: Tape, drawer: Option<&'a mut Drawer>) -> Self {
        let mut chooser = Self { cursors: vec![0; tape.lanes.len()], tape, drawer, lane: 0 };
        chooser.enter(0);
        chooser
    }

    /// The tape. If the drawing `is_complete`, it keeps only the choices that were read.
    pub fn finish(mut self, is_complete: bool) -> Tape {
        if is_complete {
            self.tape.lanes.iter_mut().zip(self.cursors).for_each(|(choices, read)| choices.truncate(read));
        }
        self.tape
    }

    /// Goes on reading in `lane`.
    pub(super) fn enter(&mut self, lane: usize) {
        if self.cursors.len() <= lane {
            self.cursors.resize(lane + 1, 0);
            self.tape.lanes.resize(lane + 1, SmallVec::new());
        }
        self.lane = lane;
    }

    /// Reads `lane` again from its start.
    pub(super) fn rewind(&mut self, lane: usize) {
        self.enter(lane);
        self.cursors[lane] = 0;
    }

    /// Forgets the choices of `lane`, and says whether new ones can differ.
    pub(super) fn redraw(&mut self, lane: usize) -> bool {
        self.rewind(lane);
        self.drawer.is_some().then(|| self.tape.lanes[lane].clear()).is_some()
    }

    fn next(&mut self) -> &mut u32 {
        let (choices, at) = (&mut self.tape.lanes[self.lane], self.cursors[self.lane]);
        if at == choices.len() {
            choices.push(self.drawer.as_mut().map_or(0, |drawer| drawer.bits() as u32));
        }
        self.cursors[self.lane] += 1;
        &mut choices[at]
    }

    pub(super) fn seed(&mut self) -> u32 {
        *self.next()
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        if end <= 1 {
            return 0;
        }
        let choice = self.next();
        *choice %= end as u32;
        *choice as usize
    }

    /// The simple answer is no.
    pub(super) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) + 1 == odds
    }

    /// One of `items`, which must not be empty and should start with the simplest.
    pub(super) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub(super) fn pick_any<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    pub(super) fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for at in 0..items.len() {
            let other = at + self.below(items.len() - at);
            items.swap(at, other);
        }
        items
    }

    pub(super) fn permutation(&mut self, length: usize) -> Vec<usize> {
        self.shuffled((0..length).collect())
    }

    /// `count` of the numbers below `end`, in order.
    pub(super) fn subset(&mut self, end: usize, count: usize) -> Vec<usize> {
        let mut chosen = self.permutation(end);
        chosen.truncate(count);
        chosen.sort_unstable();
        chosen
    }
}
