//! Writing values, and naming those that the text does not.

use super::Printer;
use crate::ir::{Dict, Op, Value, ValueMap};

/// New values get numbers, in the order written, so the output does not depend on when they were made.
pub(super) struct Names {
    numbers: ValueMap<u64>,
    next: u64,
}

impl Names {
    pub fn new(next: u64) -> Self {
        Self { numbers: ValueMap::default(), next }
    }

    /// Starts a function, and returns what [`Self::leave`] needs. One that is all new counts from zero.
    pub fn enter(&mut self, function: &Op) -> u64 {
        let outer = self.next;
        let mut is_new = function.origin.is_none_or(|origin| origin.moved);
        if is_new {
            function.walk(&mut |op| {
                is_new &=
                    op.results().iter().chain(op.blocks().flat_map(|block| &block.args)).all(|value| value.is_fresh());
            });
        }
        if is_new {
            self.next = 0;
        }
        outer
    }

    pub fn next_number(&self) -> u64 {
        self.next
    }

    pub fn leave(&mut self, outer: u64) {
        self.next = outer;
    }

    fn number(&mut self, value: Value) -> u64 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.next = self.next.wrapping_add(1);
            self.next.wrapping_sub(1)
        })
    }

    /// Gives `value` the name of `twin`.
    pub fn share(&mut self, value: Value, twin: Value) {
        let number = self.number(twin);
        self.numbers.insert(value, number);
    }
}

impl Printer<'_> {
    /// Writes the name of `value` without its position in a pack, which it returns.
    fn base_name(&mut self, value: Value) -> Option<u32> {
        if value.is_fresh() {
            let number = self.names.number(value);
            self.out.text("%");
            self.out.text(itoa::Buffer::new().format(number));
            return None;
        }
        let name = self.layout.names[value.id as usize];
        self.out.text(&self.module.source.text()[name.span.range()]);
        name.position
    }

    pub(super) fn value(&mut self, value: Value) {
        if let Some(position) = self.base_name(value) {
            write!(self.out, "#{position}");
        }
    }

    pub(super) fn values(&mut self, open: &str, values: &[Value], close: &str) {
        self.list(open, values, close, |printer, &value| printer.value(value));
    }

    pub(super) fn types_of(&mut self, open: &str, values: &[Value], close: &str) {
        self.list(open, values, close, |printer, value| printer.out.text(value.ty.text()));
    }

    /// `%a, %b:2 = `.
    pub(super) fn results(&mut self, op: &Op) {
        let layout = self.layout;
        let continues_pack = |value: &Value| !value.is_fresh() && layout.names[value.id as usize].position > Some(0);
        if !op.results().is_empty() {
            self.list("", op.results().chunk_by(|_, next| continues_pack(next)), " = ", |printer, pack| {
                if printer.base_name(pack[0]).is_some() {
                    write!(printer.out, ":{}", pack.len());
                }
            });
        }
    }

    /// `%name: type {attributes} loc(…)`.
    pub(super) fn typed_argument(&mut self, argument: Value, attrs: Dict) {
        self.value(argument);
        write!(self.out, ": {}", argument.ty);
        self.dict(" ", attrs);
        if let Some(loc) = self.layout.argument_locs.get(&argument.id) {
            write!(self.out, " {}", &self.module.source.text()[loc.range()]);
        }
    }

    /// Writes `dict` after `before`, unless it is empty.
    pub(super) fn dict(&mut self, before: &str, dict: Dict) {
        if !dict.is_empty() {
            write!(self.out, "{before}{dict}");
        }
    }
}
