//! A first look at a pattern, which tells where it cannot match.

use std::collections::BTreeMap;

use crate::notation::{Definitions, Form, Look};

/// What a pattern asks of the first two operands of its root.
pub(crate) type Sketch = [Look<String>; 2];

/// Each op that the pattern `form` can start from, with what all its ways to do so ask. `None` if it can start from
/// anything else.
pub(crate) fn sketches<'a>(form: &Form<'a>, definitions: &'a Definitions) -> Option<BTreeMap<String, Sketch>> {
    let (form, mut found) = (unwrapped(form.clone(), definitions)?, BTreeMap::<String, Sketch>::new());
    match form.call()? {
        ("or", items) => {
            for item in items {
                for (op, sketch) in sketches(&form.beside(item), definitions)? {
                    let common = found.entry(op).or_insert(sketch.clone());
                    let differing = common.iter_mut().zip(&sketch).filter(|(known, look)| known != look);
                    differing.for_each(|(known, _)| *known = Look::Anything);
                }
            }
        }
        (op, items) if op.contains('.') => {
            let is_key = |item: &Form| item.word().is_some_and(|word| word.starts_with(':'));
            let operands = items.iter().map(|item| form.beside(item));
            let mut operands = operands.take_while(|item| !item.is_many() && !is_key(item)).fuse();
            let mut next = || operands.next().and_then(|item| look(item, definitions)).unwrap_or(Look::Anything);
            found.insert(op.into(), [next(), next()]);
        }
        _ => return None,
    }
    Some(found)
}

fn look<'a>(form: Form<'a>, definitions: &'a Definitions) -> Option<Look<String>> {
    let form = unwrapped(form, definitions)?;
    match form.call()? {
        ("const", [value, ..]) => Some(Look::Constant(form.beside(value).word().and_then(|word| word.parse().ok()))),
        (op, _) => op.contains('.').then(|| Look::Op(op.into())),
    }
}

/// The pattern inside any fragments and `as`.
fn unwrapped<'a>(form: Form<'a>, definitions: &'a Definitions) -> Option<Form<'a>> {
    match (form.call(), definitions.expand(&form, 0).ok()?) {
        (_, Some((body, _))) => unwrapped(body, definitions),
        (Some(("as", [_, inner])), _) => unwrapped(form.beside(inner), definitions),
        _ => Some(form),
    }
}
