//! Dictionaries of attributes.

use std::fmt;

use smallvec::SmallVec;

use super::intern::{Cache, Interned, Pool};
use super::{Attr, AttrKind, Name, SymbolName};

/// An interned dictionary, sorted by key. The default is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Dict(Option<Interned<Vec<(Name, Attr)>>>);

fn is_sorted(entries: &[(Name, Attr)]) -> bool {
    entries.is_sorted_by(|(a, _), (b, _)| a < b)
}

impl Dict {
    /// Interns `entries`, which it sorts. Of entries with one key, the last counts.
    pub(crate) fn from_entries(entries: &mut Vec<(Name, Attr)>) -> Self {
        if !is_sorted(entries) {
            entries.reverse();
            entries.sort_by_key(|(key, _)| *key);
            entries.dedup_by_key(|(key, _)| *key);
        }
        Self::from_sorted(entries)
    }

    fn from_sorted(entries: &[(Name, Attr)]) -> Self {
        static CACHE: Cache<Vec<(Name, Attr)>> = Cache::new();
        static POOL: Pool<Vec<(Name, Attr)>> = Pool::new(&CACHE);
        // Most dictionaries are the only one around some new value, and hanging them on it spares the shared table.
        // Any choice of value that follows from the entries is right; the last in memory tends to be the newest.
        let values = entries.iter().map(|(_, value)| *value);
        let Some(newest) = values.max_by_key(|value| std::ptr::from_ref(value.kind())) else { return Self(None) };
        let first = *newest.first_dict().get_or_init(|| Self(Some(Interned::unique(entries.to_vec()))));
        if first.entries() == entries {
            return first;
        }
        Self(Some(POOL.intern(entries, |entries, known| entries == known, <[_]>::to_vec)))
    }

    /// The entries, in order.
    pub fn entries(self) -> &'static [(Name, Attr)] {
        self.0.map_or(&[], |entries| entries.get())
    }

    /// Whether there are no entries.
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    /// The value under `key`.
    #[inline]
    pub fn get(self, key: &str) -> Option<Attr> {
        self.entries().iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    /// Like [`Self::get`], without comparing text.
    pub(crate) fn find(self, key: Name) -> Option<Attr> {
        self.entries().iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    /// Whether `key` is present.
    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// This dictionary with `key` set.
    pub fn with(self, key: &str, value: Attr) -> Self {
        let mut entries = SmallVec::<[_; 8]>::from_slice(self.entries());
        match entries.binary_search_by_key(&key, |(name, _)| name.as_str()) {
            Ok(at) => entries[at].1 = value,
            Err(at) => entries.insert(at, (Name::new(key), value)),
        }
        Self::from_sorted(&entries)
    }

    /// This dictionary without `key`.
    pub fn without(self, key: &str) -> Self {
        self.filter(|name| name != key)
    }

    /// This dictionary with `key` set to `value`, or without it for `None`.
    pub fn updated(self, key: &str, value: Option<Attr>) -> Self {
        match value {
            _ if self.get(key) == value => self,
            Some(value) => self.with(key, value),
            None => self.without(key),
        }
    }

    /// The entries whose keys pass `keep`.
    pub fn filter(self, mut keep: impl FnMut(Name) -> bool) -> Self {
        let kept: SmallVec<[_; 8]> = self.entries().iter().copied().filter(|(name, _)| keep(*name)).collect();
        if kept.len() == self.entries().len() { self } else { Self::from_sorted(&kept) }
    }

    pub(super) fn address(self) -> u64 {
        self.0.map_or(0, |entries| std::ptr::from_ref::<Vec<_>>(entries.get()) as u64)
    }
}

impl<K: Into<Name>> FromIterator<(K, Attr)> for Dict {
    fn from_iter<I: IntoIterator<Item = (K, Attr)>>(entries: I) -> Self {
        let entries: SmallVec<[_; 8]> = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        if is_sorted(&entries) { Self::from_sorted(&entries) } else { Self::from_entries(&mut entries.into_vec()) }
    }
}

impl fmt::Display for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (index, (key, value)) in self.entries().iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            SymbolName(key).fmt(f)?;
            if !matches!(value.kind(), AttrKind::Unit) {
                f.write_str(" = ")?;
                value.fmt(f)?;
            }
        }
        f.write_str("}")
    }
}

impl fmt::Debug for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
