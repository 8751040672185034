//! Interning for the life of the process.
//!
//! Most look-ups are of something seen a moment ago, and come from several threads at once. They are served by a
//! cache that takes no lock; the tables behind it are split so that threads seldom meet.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

const CACHE_SLOTS: usize = 2048;
const TABLES: usize = 16;

static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

/// The one copy of a value. It compares and hashes by address.
pub(super) struct Interned<T: 'static>(&'static T);

/// The values of one type that were asked for lately. Each slot is null, or points to a value in a table.
/// It is apart from its [`Pool`] so that it is all zeros, and takes no room in the binary.
pub(super) struct Cache<T>([AtomicPtr<(u64, T)>; CACHE_SLOTS]);

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(std::ptr::null_mut()) }; CACHE_SLOTS])
    }
}

/// Values with their hashes, so that a table grows without visiting them. Each lock has a cache line of its own.
#[repr(align(64))]
struct Table<T: 'static>(Mutex<HashTable<(u64, &'static (u64, T))>>);

/// All the values of one type.
pub(super) struct Pool<T: 'static> {
    cache: &'static Cache<T>,
    tables: [Table<T>; TABLES],
}

impl<T: Sync> Pool<T> {
    pub const fn new(cache: &'static Cache<T>) -> Self {
        Self { cache, tables: [const { Table(Mutex::new(HashTable::new())) }; TABLES] }
    }

    /// The value that equals `key`. One pool must always be given keys of one type.
    #[inline]
    pub fn intern<K: Hash>(&self, key: K, equals: impl Fn(&K, &T) -> bool, make: impl FnOnce(K) -> T) -> Interned<T> {
        let hash = HASHER.hash_one(&key);
        // A table goes by the lowest and the highest bits of the hash.
        let slot = &self.cache.0[(hash >> 32) as usize % CACHE_SLOTS];
        // SAFETY: values are never freed or changed, and the store below publishes them.
        if let Some((known, cached)) = unsafe { slot.load(Ordering::Acquire).as_ref() }
            && *known == hash
            && equals(&key, cached)
        {
            return Interned(cached);
        }
        let mut table = self.tables[(hash >> 48) as usize % TABLES].0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = table.entry(hash, |(known, value)| *known == hash && equals(&key, &value.1), |(known, _)| *known);
        match entry {
            // Many values are asked for only once, so one enters the cache when it is asked for again.
            Entry::Vacant(entry) => Interned(&entry.insert((hash, Box::leak(Box::new((hash, make(key)))))).get().1.1),
            Entry::Occupied(entry) => {
                slot.store(std::ptr::from_ref(entry.get().1).cast_mut(), Ordering::Release);
                Interned(&entry.get().1.1)
            }
        }
    }
}

impl<T> Interned<T> {
    /// A value for no pool. The caller must see to it that no equal one is ever made.
    pub fn unique(value: T) -> Self {
        Self(Box::leak(Box::new(value)))
    }

    #[inline]
    pub fn get(self) -> &'static T {
        self.0
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
