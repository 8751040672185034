//! What a kernel is built from.

use super::value::{Shape, Sort};
use crate::ir::{Attr, Dict, Type};

/// An op without its values and regions.
#[derive(Clone, Copy)]
pub(super) struct Signature<'a> {
    pub name: &'static str,
    pub props: Dict,
    pub operands: &'a [Type],
    pub results: &'a [Type],
    pub index_width: u32,
}

impl Signature<'_> {
    pub fn operand_sort(&self, position: usize) -> Option<Sort> {
        Sort::of(*self.operands.get(position)?, self.index_width)
    }

    pub fn result_sort(&self, position: usize) -> Option<Sort> {
        Sort::of(*self.results.get(position)?, self.index_width)
    }

    pub fn keyword(&self, key: &str) -> Option<&'static str> {
        self.props.get(key)?.as_str()
    }

    /// Whether the set of flags under `key` holds `flag`.
    pub fn flag(&self, key: &str, flag: &str) -> bool {
        has_flag(self.props, key, flag)
    }

    /// A list of integers, which is empty if absent.
    pub fn ints(&self, key: &str) -> Option<Vec<i64>> {
        self.props.get(key).map_or(Some(Vec::new()), integers)
    }

    /// A list of `length` integers, each of which is `default` if it is absent.
    pub fn ints_or(&self, key: &str, default: i64, length: usize) -> Option<Vec<i64>> {
        let list = self.ints(key)?;
        if list.is_empty() { Some(vec![default; length]) } else { (list.len() == length).then_some(list) }
    }

    /// A list of sizes or dimensions, which is empty if absent.
    pub fn sizes(&self, key: &str) -> Option<Shape> {
        self.ints(key)?.into_iter().map(|size| size.try_into().ok()).collect()
    }

    pub fn size(&self, key: &str) -> Option<usize> {
        self.props.get(key)?.as_i64()?.try_into().ok()
    }
}

pub(crate) fn has_flag(props: Dict, key: &str, flag: &str) -> bool {
    props.get(key).and_then(Attr::as_array).is_some_and(|flags| flags.iter().any(|set| set.as_str() == Some(flag)))
}

/// The items of an array of integers, or of a short `dense<…>`.
fn integers(attr: Attr) -> Option<Vec<i64>> {
    const LONGEST: u64 = 1 << 10;
    attr.as_ints().or_else(|| {
        let count = attr.ty()?.element_count().filter(|&count| count <= LONGEST)?;
        let elements = attr.elements()?;
        (0..count as usize).map(|index| elements.number(index).as_i64()).collect()
    })
}
