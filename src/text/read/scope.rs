//! Which value each `%name` stands for.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::draft::Use;
use super::visible::{Key, Visible};
use super::{Reader, ResultName};
use crate::ir::layout::ValueName;
use crate::ir::{Type, Value};
use crate::source::Span;
use crate::syntax::{Fault, Parsed};

/// A block argument as it is written.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub name: &'a str,
    pub span: Span,
    pub ty: Type,
    pub loc: Option<Span>,
}

#[derive(Clone, Copy)]
struct Definition {
    value: Value,
    fences: u32,
    /// The header of an opaque op names the value, which may be a new definition of the name.
    suspect: bool,
}

/// The names inside one function or module.
#[derive(Default)]
pub(super) struct Scope<'a> {
    visible: Visible<'a, Definition>,
    /// What to restore as nested regions end.
    undo: Vec<(Key<'a>, Option<Definition>)>,
    nesting: usize,
    /// Values that were used but not yet defined, with their first use.
    awaited: HashMap<Key<'a>, (Value, Span)>,
    /// Names that an opaque header was taken to define, though it may use them ahead of their definition.
    guessed: HashSet<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn check_resolved(&self) -> Parsed<()> {
        match self.awaited.iter().min_by_key(|(_, (_, span))| span.start) {
            Some(((name, 0), (_, span))) => Err(Fault::fatal(*span, format!("`{name}` is not defined here"))),
            Some(((name, position), (_, span))) => {
                Err(Fault::fatal(*span, format!("`{name}#{position}` is not defined here")))
            }
            None => Ok(()),
        }
    }

    /// Whether no name has been defined, used or doubted.
    pub fn is_empty(&self) -> bool {
        self.visible.is_empty() && self.awaited.is_empty() && self.guessed.is_empty()
    }

    pub fn is_visible(&self, name: &'a str) -> bool {
        self.visible.contains((name, 0))
    }

    /// Notes names that were not taken for uses, so that a later definition of one stays as it is.
    pub fn doubt(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.guessed.extend(names);
    }

    #[inline]
    fn bind(&mut self, key: Key<'a>, definition: Definition) -> Option<Definition> {
        let hidden = self.visible.replace(key, Some(definition));
        if self.nesting > 0 {
            self.undo.push((key, hidden));
        }
        hidden
    }
}

impl<'a> Reader<'a> {
    /// Runs `read` where no outer name is visible.
    pub(super) fn in_new_scope<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.scope, self.spare_scopes.pop().unwrap_or_default());
        let value = read(self);
        let mut inner = std::mem::replace(&mut self.scope, outer);
        let value = value?;
        inner.check_resolved()?;
        inner.visible.clear();
        inner.guessed = HashSet::new();
        self.spare_scopes.push(inner);
        Ok(value)
    }

    /// Runs `read`, and then forgets the names that it defined.
    pub(super) fn in_nested_scope<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mark = self.scope.undo.len();
        self.scope.nesting += 1;
        let value = read(self);
        self.scope.nesting -= 1;
        for (key, hidden) in self.scope.undo.drain(mark..).rev() {
            self.scope.visible.replace(key, hidden);
        }
        value
    }

    fn new_value(&mut self, name: ValueName, ty: Type) -> Value {
        self.layout.names.push(name);
        Value { id: self.layout.names.len() as u64 - 1, ty }
    }

    #[inline]
    fn define(&mut self, name: &'a str, written: ValueName, ty: Type) -> Parsed<Value> {
        let key = (name, written.position.unwrap_or(0));
        let value = match self.scope.awaited.is_empty() {
            true => self.new_value(written, ty),
            false => self.define_awaited(key, written, ty)?,
        };
        if name.as_bytes()[1].is_ascii_digit()
            && let Ok(number) = name[1..].parse::<u64>()
        {
            self.layout.next_number = self.layout.next_number.max(number.saturating_add(1));
        }
        let is_later_block = self.context.block_start > self.context.region_start;
        if !self.scope.guessed.is_empty()
            && (is_later_block || !self.context.ordered)
            && self.scope.guessed.contains(name)
        {
            self.layout.pinned.insert(value);
        }
        match self.scope.bind(key, Definition { value, fences: self.context.fences, suspect: false }) {
            Some(hidden) if hidden.fences == self.context.fences => {
                Err(Fault::fatal(written.span, format!("`{name}` is defined twice")))
            }
            _ => Ok(value),
        }
    }

    #[cold]
    fn define_awaited(&mut self, key: Key<'a>, written: ValueName, ty: Type) -> Parsed<Value> {
        let in_this_region = |(_, span): &(Value, Span)| span.start as usize > self.context.region_start;
        let Some((used, span)) = self.scope.awaited.get(&key).copied().filter(in_this_region) else {
            return Ok(self.new_value(written, ty));
        };
        if self.context.ordered && span.start as usize > self.context.block_start {
            return Err(Fault::fatal(span, format!("`{}` is used before its definition", key.0)));
        }
        check_type(key.0, span, ty, used.ty)?;
        self.scope.awaited.remove(&key);
        self.layout.names[used.id as usize] = written;
        self.layout.pinned.insert(used);
        Ok(Value { ty, ..used })
    }

    #[inline]
    pub(super) fn define_results(
        &mut self,
        names: &[ResultName<'a>],
        mut types: impl Iterator<Item = Type>,
    ) -> Parsed<SmallVec<[Value; 1]>> {
        let mut values = SmallVec::new();
        for result in names {
            for (position, ty) in (0..result.pack.unwrap_or(1)).zip(&mut types) {
                let position = result.pack.filter(|&count| count > 1).map(|_| position);
                values.push(self.define(result.name, ValueName { span: result.span, position }, ty)?);
            }
        }
        values.extend(types.map(Value::new));
        Ok(values)
    }

    pub(super) fn define_arguments(&mut self, arguments: &[Argument<'a>]) -> Parsed<Vec<Value>> {
        let define = |argument: &Argument<'a>| {
            let value = self.define(argument.name, ValueName { span: argument.span, position: None }, argument.ty)?;
            self.layout.argument_locs.extend(argument.loc.map(|loc| (value.id, loc)));
            Ok(value)
        };
        arguments.iter().map(define).collect()
    }

    /// Defines a name that an opaque header mentions and nothing else defines.
    pub(super) fn guess_argument(&mut self, mention: &Use<'a>) -> Value {
        self.scope.doubt([mention.name]);
        self.new_value(ValueName { span: mention.span, position: None }, Type::unknown())
    }

    /// Makes a name of an opaque header visible in a region, with a type that its uses may choose.
    pub(super) fn show_in_region(&mut self, mention: &Use<'a>, value: Value, suspect: bool) {
        let definition =
            Definition { value: Value { ty: Type::unknown(), ..value }, fences: self.context.fences, suspect };
        self.scope.bind((mention.name, mention.position), definition);
    }

    /// The value that `mention` names, with the type that it states.
    #[inline]
    pub(super) fn resolve(&mut self, mention: &Use<'a>) -> Parsed<Value> {
        let (key, stated) = ((mention.name, mention.position), mention.ty.unwrap_or_else(Type::unknown));
        let value = match self.scope.visible.get_mut(key) {
            Some(definition) => {
                if definition.suspect {
                    self.layout.pinned.insert(definition.value);
                }
                &mut definition.value
            }
            None => {
                if !self.scope.awaited.contains_key(&key) {
                    let value = self.new_value(ValueName { span: mention.span, position: None }, stated);
                    self.scope.awaited.insert(key, (value, mention.span));
                }
                &mut self.scope.awaited.get_mut(&key).expect("it was just added").0
            }
        };
        if value.ty != stated && mention.ty.is_some() {
            check_type(mention.name, mention.span, value.ty, stated)?;
            if value.ty.is_unknown() {
                value.ty = stated;
            }
        }
        Ok(*value)
    }
}

fn check_type(name: &str, span: Span, defined: Type, used: Type) -> Parsed<()> {
    match defined.surely_differs(used) {
        true => Err(Fault::fatal(span, format!("`{name}` has type {defined}, but is used as {used}"))),
        false => Ok(()),
    }
}
