//! A first look at a pattern, which is far quicker than compiling it.

use smallvec::SmallVec;

use super::operands::is_many;
use super::{Compiler, Form};
use crate::ir::Name;

/// What a pattern asks of an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Look {
    Anything,
    Op(Name),
    /// With its value, if that is a small integer.
    Constant(Option<i8>),
}

impl Look {
    /// What both ask.
    pub fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Anything }
    }
}

/// What a pattern asks of the first two operands of its root.
pub(crate) type Sketch = [Look; 2];

impl<'a> Compiler<'a> {
    /// Adds to `found` each op that the pattern `form` can start from. `None` if it can start from anything else.
    pub fn sketch(&mut self, form: &Form<'a>, found: &mut SmallVec<[(Name, Sketch); 2]>) -> Option<()> {
        let form = self.unwrapped(form.clone())?;
        match form.call()? {
            ("or", items) => items.iter().try_for_each(|item| self.sketch(&form.beside(item), found)),
            (op, items) if op.contains('.') => {
                let mut sketch = [Look::Anything; 2];
                let is_key = |item: &Form| item.word().is_some_and(|word| word.starts_with(':'));
                let operands = items.iter().map(|item| form.beside(item));
                let operands = operands.take_while(|item| !is_many(item) && !is_key(item));
                sketch.iter_mut().zip(operands).for_each(|(look, item)| *look = self.look(item).unwrap_or(*look));
                found.push((Name::new(op), sketch));
                Some(())
            }
            _ => None,
        }
    }

    fn look(&mut self, form: Form<'a>) -> Option<Look> {
        form.sexp.list()?;
        let form = self.unwrapped(form)?;
        match form.call()? {
            ("const", [value, ..]) => {
                Some(Look::Constant(form.beside(value).word().and_then(|word| word.parse().ok())))
            }
            (op, _) => op.contains('.').then(|| Look::Op(Name::new(op))),
        }
    }

    /// The pattern inside any fragments and `as`.
    fn unwrapped(&mut self, mut form: Form<'a>) -> Option<Form<'a>> {
        loop {
            form = match form.call() {
                Some((head, _)) if head.contains('.') || head == "const" => return Some(form),
                Some(("as", [_, inner])) => form.beside(inner),
                _ if let Some(body) = self.expand(&form).ok()? => body,
                _ => return Some(form),
            };
        }
    }
}
