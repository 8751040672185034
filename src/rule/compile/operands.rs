//! Sorting the arguments of an op's form, which patterns and templates write alike.

use super::{Compiler, Form};
use crate::dialect::{Arity, AttrDef, Kind, OpDef, Traits};
use crate::ir::{Attr, Name};
use crate::rule::Datum;
use crate::source::Result;
use crate::source::sexp::{Arguments, Sexp};

/// `(dialect.op OPERAND… :key VALUE…)`, checked against the op's description.
pub(super) struct OpForm<'a> {
    pub name: Name,
    pub def: Option<&'a OpDef>,
    pub operands: Vec<Vec<Form<'a>>>,
    /// An annotation has no description.
    pub attributes: Vec<(Name, Option<&'a AttrDef>, Form<'a>)>,
    pub ty: Option<Form<'a>>,
    pub body: Option<Form<'a>>,
    pub rest: Option<Form<'a>>,
}

impl<'a> Compiler<'a> {
    pub(super) fn op_form(&self, form: &Form<'a>, name: &str, items: &'a [Sexp]) -> Result<OpForm<'a>> {
        let (def, arguments) = (self.op_named(form, name)?, Arguments::split(items)?);
        let positional: Vec<_> = arguments.positional.iter().map(|item| form.beside(item)).collect();
        let operands = match def {
            Some(def) if def.has_segments() => grouped(def, form, positional)?,
            Some(def) => check_count(def, form, &positional).map(|()| vec![positional])?,
            None => vec![positional],
        };
        let mut op =
            OpForm { name: Name::new(name), def, operands, attributes: Vec::new(), ty: None, body: None, rest: None };
        for (key, word, value) in arguments.keyed {
            let (value, described) =
                (form.beside(value), def.and_then(|def| def.attributes.iter().find(|known| known.name == key)));
            match key {
                _ if described.is_some() => op.attributes.push((Name::new(key), described, value)),
                "type" => op.ty = Some(value),
                "other-attributes" => op.rest = Some(value),
                "body" if def.is_some_and(|def| def.regions.len() == 1 && !def.has(Traits::VERBATIM)) => {
                    op.body = Some(value)
                }
                _ if def.is_none() || key.contains('.') || key.starts_with('+') => {
                    op.attributes.push((Name::new(key.trim_start_matches('+')), None, value))
                }
                _ => {
                    let known = def.iter().flat_map(|def| def.attributes.iter()).map(|known| known.name.as_str());
                    return Err(word.unknown(&format!("attribute of {name}:"), key, known.chain(["type", "body"])));
                }
            }
        }
        Ok(op)
    }
}

impl OpForm<'_> {
    /// What the op cannot do without, if the form leaves it out.
    pub fn missing(&self) -> Option<String> {
        let def = self.def?;
        let is_named = |attribute: &AttrDef| {
            self.rest.is_some() || self.attributes.iter().any(|(name, ..)| *name == attribute.name)
        };
        let attribute = def.attributes.iter().find(|attribute| !attribute.optional && !is_named(attribute));
        let lacks_body = !def.regions.is_empty() && !def.has(Traits::VERBATIM) && self.body.is_none();
        attribute.map(|attribute| attribute.name.to_string()).or(lacks_body.then(|| "body".into()))
    }
}

/// The plain form of a literal attribute, or `None` for its default.
pub(super) fn fixed_attribute(value: &Datum, attribute: Option<&AttrDef>, form: &Form) -> Result<Option<Attr>> {
    let kind = attribute.map_or(&Kind::Any, |attribute| &attribute.kind);
    let plain = value.to_attribute(kind).ok_or_else(|| match kind.cases() {
        [] => form.error("this is not a value that the attribute can have"),
        cases => form.error(format!("expected one of {}", itertools::join(cases, ", "))),
    })?;
    Ok(plain.filter(|&plain| !attribute.is_some_and(|attribute| attribute.is_default(plain))))
}

fn check_count(def: &OpDef, form: &Form, operands: &[Form]) -> Result<()> {
    let singles = def.operands.iter().filter(|group| group.arity == Arity::One).count();
    let fixed = operands.iter().filter(|operand| !operand.is_many()).count();
    let is_open = singles < def.operands.len();
    if if fixed < operands.len() {
        is_open || fixed <= singles
    } else {
        def.operand_ranges(fixed, Default::default()).is_some()
    } {
        return Ok(());
    }
    Err(form.error(format!(
        "`{}` takes {}{singles} operands, not {fixed}",
        def.name,
        if is_open { "at least " } else { "" }
    )))
}

/// Single operands stand in order, and each other group is written `(name …)`, or left out if it is empty.
fn grouped<'a>(def: &OpDef, form: &Form<'a>, operands: Vec<Form<'a>>) -> Result<Vec<Vec<Form<'a>>>> {
    let mut groups = vec![Vec::new(); def.operands.len()];
    let mut singles = (0..groups.len()).filter(|&group| def.operands[group].arity == Arity::One);
    let usage = || {
        let spelled = def.operands.iter().map(|group| {
            if group.arity == Arity::One { group.name.to_uppercase() } else { format!("({} …)", group.name) }
        });
        form.error(format!("expected `({} {})`", def.name, itertools::join(spelled, " ")))
    };
    for operand in operands {
        let named = operand.call().and_then(|(head, items)| {
            Some((def.operands.iter().position(|group| group.name == head && group.arity != Arity::One)?, items))
        });
        match named {
            Some((group, items)) => groups[group].extend(items.iter().map(|item| operand.beside(item))),
            None if operand.is_many() => return Err(usage()),
            None => groups[singles.next().ok_or_else(usage)?].push(operand),
        }
    }
    if singles.next().is_some() { Err(usage()) } else { Ok(groups) }
}
