//! Reading `"dialect.op"(operands)[successors] <{properties}> (regions) {attributes} : type`.

use super::Reader;
use super::draft::{ALL, Draft};
use crate::dialect::OpDef;
use crate::ir::{Attr, AttrKind, Dict, Form, Name, Type};
use crate::syntax::{Fault, Parsed};

impl<'a> Reader<'a> {
    pub(super) fn generic_op(&mut self, draft: &mut Draft<'a>) -> Parsed<(Name, Form)> {
        let name = self.cursor.word_or_string()?;
        let def = self.dialects.get(name);
        self.list("(", ")", |reader| reader.operand(draft, 0))?;
        if self.cursor.sees("[") {
            self.list("[", "]", |reader| reader.successor(draft))?;
        }
        let mut props = Vec::new();
        if self.cursor.eat("<") {
            props = if self.cursor.sees("{") {
                self.cursor.dict_entries()?
            } else {
                vec![(Name::new(""), self.cursor.attr()?)]
            };
            self.cursor.expect(">")?;
        }
        if self.cursor.sees("(") {
            self.list("(", ")", |reader| {
                let start = reader.cursor.at;
                let region = reader.region(def, &[])?;
                draft.regions.push((0, region, Some(reader.cursor.span_from(start))));
                Ok(())
            })?;
        }
        let attrs = if self.cursor.sees("{") { self.cursor.dict_entries()? } else { Vec::new() };
        self.cursor.expect(":")?;
        let start = self.cursor.at;
        let (inputs, results) = match self.cursor.peek_alias().and_then(Attr::as_type).and_then(Type::signature) {
            Some((inputs, results)) => self.cursor.skip_token().map(|()| (inputs.to_vec(), results.to_vec()))?,
            None => self.cursor.function_type()?,
        };
        if inputs.len() != draft.uses.len() {
            let message =
                format!("this type has {} inputs, but the op has {} operands", inputs.len(), draft.uses.len());
            return Err(Fault::fatal(self.cursor.span_from(start), message));
        }
        draft.uses.iter_mut().zip(&inputs).for_each(|(operand, ty)| operand.ty = Some(*ty));
        draft.results.extend(results.iter().map(|&ty| (ALL, ty)));
        if def.is_some_and(|def| {
            absorb_all(def, &props, &attrs, draft).is_some() && def.accepts(&inputs, &results, draft.props)
        }) {
            return Ok((name, Form::Generic));
        }
        (draft.props, draft.annotations) = (Dict::from_entries(&mut props), attrs);
        Ok((name, Form::Foreign))
    }
}

/// Sorts an op's attributes into plain properties and annotations. `None` if the op is at odds with `def`.
fn absorb_all(def: &OpDef, props: &[(Name, Attr)], attrs: &[(Name, Attr)], draft: &mut Draft) -> Option<()> {
    for &(key, value) in props {
        if !def.absorb(key, value, &mut draft.entries)? {
            draft.entries.push((key, value));
        }
    }
    draft.absorb(def, attrs)?;
    draft.props = Dict::from_entries(&mut draft.entries);
    let is_signature = |attr: Attr| matches!(attr.kind(), AttrKind::Type(ty) if ty.signature().is_some());
    def.region_ranges(draft.regions.len())?;
    def.successor_ranges(draft.successors.len())?;
    draft.props.get("function_type").is_none_or(is_signature).then_some(())
}
