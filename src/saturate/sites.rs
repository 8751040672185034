//! Where each term will be computed, and so how often: placement, foreseen without making any op.

use egg::Id;

use super::skeleton::Skeleton;
use super::terms::Terms;

/// The places of one term. Times are positions in [`Skeleton::occurrences`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    /// How often it runs, over all its places. Zero if it has none.
    pub weight: f64,
    /// The time and the scope of its last place, and when that scope ends.
    time: u32,
    scope: u32,
    end: u32,
    has_several: bool,
}

impl Site {
    /// The only place of a function that is one block.
    pub const ONLY: Self = Self { weight: 1.0, time: 0, scope: 0, end: u32::MAX, has_several: false };

    /// Whether a term here may be able to use the one at `other` without computing it again.
    pub fn may_share(&self, other: &Self) -> bool {
        self.scope == other.scope
            || (other.time..other.end).contains(&self.time)
            || self.has_several
            || other.has_several
    }

    /// The places of a class that has two terms of the program.
    pub fn join(self, other: Self) -> Self {
        let (first, second) = if self.time <= other.time { (self, other) } else { (other, self) };
        match (first.time..first.end).contains(&second.time) && !first.has_several && !second.has_several {
            true => first,
            false => Self { weight: first.weight + second.weight, has_several: true, ..second },
        }
    }
}

/// The site of each term, and the cost of them all, when each lowered term becomes what `image` gives.
pub(super) fn sites(terms: &Terms, skeleton: &Skeleton, image: &[Option<Id>], roots: &[Id]) -> (Vec<Site>, f64) {
    let (live, mut sites, mut total, mut work) =
        (terms.live(roots), vec![Site::default(); terms.nodes.len()], 0.0, Vec::new());
    for (time, &(lowered, scope)) in skeleton.occurrences.iter().enumerate() {
        let (time, within) = (time as u32, skeleton.scopes[scope as usize]);
        work.extend(image[usize::from(lowered)].filter(|&term| live[usize::from(term)]));
        while let Some(term) = work.pop() {
            let site = &mut sites[usize::from(term)];
            if time < site.end {
                continue;
            }
            *site = Site {
                weight: site.weight + within.weight,
                time,
                scope,
                end: within.end,
                has_several: site.weight > 0.0,
            };
            let node = terms.node(term);
            total += terms.store.cost(node, term) * within.weight;
            // What a region yields was computed in its own scope, which has ended.
            let operands =
                node.label.head().map_or(node.children.len(), |head| terms.store.head(head).key.operands.len());
            let is_pending =
                |position: usize, child: Id| position < operands || sites[usize::from(child)].weight == 0.0;
            work.extend(
                node.children
                    .iter()
                    .enumerate()
                    .filter(|&(position, &child)| is_pending(position, child))
                    .map(|(_, &child)| child),
            );
        }
    }
    (sites, total)
}
