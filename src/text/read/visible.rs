//! A table from the names of values to what they stand for.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;

use crate::ir::Nearby;

/// A name with its `%`, and a position in its pack.
pub(super) type Key<'a> = (&'a str, u32);

/// The list may have this many gaps, and one more for each definition.
const SPARE_SLOTS: usize = 64;

/// A key that hashes close to those that differ only in the number at their end.
#[derive(PartialEq, Eq)]
struct Counted<'a>(Key<'a>);

impl Hash for Counted<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self((name, position)) = self;
        let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
        let (stem, digits) = name.as_bytes().split_at(name.len() - digits);
        let seed = u64::from(*position) << 32 | digits.len() as u64;
        state.write_u64(xxhash_rust::xxh3::xxh3_64_with_seed(stem, seed).wrapping_add(value_of(digits)));
    }
}

fn value_of(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |number, digit| number.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')))
}

/// Most names are numbers that count up, and a list of those is far quicker than a hash table.
pub(super) struct Visible<'a, T> {
    numbered: Vec<Option<T>>,
    /// A number has gone among the others, so the list must not grow to cover it.
    is_list_closed: bool,
    others: HashMap<Counted<'a>, T, Nearby>,
    count: usize,
    definitions: usize,
}

impl<T> Default for Visible<'_, T> {
    fn default() -> Self {
        Self { numbered: Vec::new(), is_list_closed: false, others: HashMap::default(), count: 0, definitions: 0 }
    }
}

/// The number that a key is, if it has no other spelling.
#[inline]
fn number((name, position): Key) -> Option<usize> {
    let digits = &name.as_bytes()[1..];
    let is_plain = position == 0 && digits.len() < 10 && matches!(digits, [b'0'] | [b'1'..=b'9', ..]);
    // A name that starts with a digit has only digits.
    is_plain.then(|| value_of(digits) as usize)
}

impl<'a, T> Visible<'a, T> {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn get_mut(&mut self, key: Key<'a>) -> Option<&mut T> {
        match number(key).and_then(|number| self.numbered.get_mut(number)) {
            Some(slot) => slot.as_mut(),
            None => self.others.get_mut(&Counted(key)),
        }
    }

    pub fn contains(&self, key: Key<'a>) -> bool {
        let slot = number(key).and_then(|number| self.numbered.get(number));
        slot.map_or_else(|| self.others.contains_key(&Counted(key)), Option::is_some)
    }

    /// Sets or removes an entry, and returns what it was.
    #[inline]
    pub fn replace(&mut self, key: Key<'a>, new: Option<T>) -> Option<T> {
        let number = number(key);
        if let Some(number) = number.filter(|&number| number >= self.numbered.len()) {
            self.is_list_closed |= number > 2 * self.definitions + SPARE_SLOTS;
            if !self.is_list_closed {
                self.numbered.resize_with(number + 1, || None);
            }
        }
        self.count += usize::from(new.is_some());
        self.definitions += usize::from(new.is_some());
        let old = match (number.and_then(|number| self.numbered.get_mut(number)), new) {
            (Some(slot), new) => std::mem::replace(slot, new),
            (None, Some(new)) => self.others.insert(Counted(key), new),
            (None, None) => self.others.remove(&Counted(key)),
        };
        self.count -= usize::from(old.is_some());
        old
    }

    pub fn clear(&mut self) {
        /// Clearing a table takes time in proportion to its size, so a large one is not used again.
        const LARGEST_REUSED: usize = 4096;
        if self.others.capacity().max(self.numbered.capacity()) > LARGEST_REUSED {
            *self = Self::default();
        }
        self.numbered.clear();
        self.others.clear();
        (self.is_list_closed, self.count, self.definitions) = (false, 0, 0);
    }
}
