//! Hash tables for keys that count up, and are used at about the same time as their neighbours.

use std::hash::{BuildHasher, Hasher};

use hashbrown::HashMap;

use super::Value;

pub(crate) type ValueMap<T> = HashMap<Value, T, Nearby>;

/// Hashes one `u64` so that each run of eight lies side by side in a table. In a table that has outgrown the
/// processor's caches, that saves most of the misses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nearby(u64);

impl BuildHasher for Nearby {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for Nearby {
    fn write(&mut self, _: &[u8]) {
        unreachable!("a key is one `u64`");
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    /// The lowest bits choose the place, and the highest tell apart the keys around it.
    #[inline]
    fn finish(&self) -> u64 {
        let (run, position) = (self.0 >> 3, self.0 & 7);
        let product = u128::from(run ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
        ((product >> 64) as u64 ^ product as u64) << 3 ^ position ^ position << 61
    }
}
