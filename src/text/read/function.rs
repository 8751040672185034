//! Reading the signature and body of a function.

use super::Reader;
use super::draft::Draft;
use super::scope::Argument;
use crate::dialect::OpDef;
use crate::ir::layout::{Hole, Slot};
use crate::ir::{Attr, Dict, Type};
use crate::source::Span;
use crate::syntax::{Fault, Parsed};

/// An argument or a result in a signature.
struct Port {
    ty: Type,
    attrs: Dict,
    /// The argument that a result is tied to, and where it says so.
    tie: Option<(usize, Span)>,
}

impl<'a> Reader<'a> {
    pub(super) fn function(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        if !self.cursor.sees("(") && (self.cursor.on_new_line() || self.cursor.sees("}")) {
            let end = self.cursor.span_from(self.cursor.last_end);
            return Err(Fault::fatal(end, "expected the function's arguments, in `(…)`"));
        }
        let mut named = Vec::new();
        let inputs = self.list("(", ")", |reader| reader.input(&mut named))?;
        let results = match self.cursor.eat("->") {
            true if self.cursor.sees("(") => self.list("(", ")", |reader| reader.output(&named, true))?,
            true => {
                let mut bare = vec![self.output(&named, false)?];
                while self.cursor.eat(",") {
                    bare.push(self.output(&named, false)?);
                }
                bare
            }
            false => Vec::new(),
        };
        if !named.is_empty() && named.len() != inputs.len() {
            return Err(self.cursor.expected("names for all the arguments or for none"));
        }
        let types = |ports: &[Port]| ports.iter().map(|port| port.ty).collect();
        draft.set("function_type", Type::function(types(&inputs), types(&results)).into());
        for (key, ports) in [("arg_attrs", &inputs), ("res_attrs", &results)] {
            if ports.iter().any(|port| !port.attrs.is_empty()) {
                draft.set(key, Attr::array(ports.iter().map(|port| port.attrs.into())));
            }
        }
        if results.iter().any(|port| port.tie.is_some()) {
            draft.set(
                "tied_operands",
                Attr::ints(results.iter().map(|port| port.tie.map_or(-1, |(index, _)| index as i64))),
            );
        }
        self.attr_dict(def, true, draft)?;
        if self.cursor.sees("{") && !self.cursor.sees("{-#") {
            self.custom_region(def, draft, 0, &named)?;
            for (index, span) in results.iter().filter_map(|port| port.tie) {
                let was = draft.regions[0].1.blocks[0].args[index].id as u32;
                draft.holes.push(Hole { span, slot: Slot::Argument { region: 0, index: index as u32, was } });
            }
        }
        Ok(())
    }

    fn port_attrs(&mut self) -> Parsed<Dict> {
        if self.cursor.sees("{") { self.cursor.dict() } else { Ok(Dict::default()) }
    }

    fn input(&mut self, named: &mut Vec<Argument<'a>>) -> Parsed<Port> {
        let name = if self.cursor.sees("%") { Some(self.value_name()?) } else { None };
        if name.is_some() {
            self.cursor.expect(":")?;
        }
        let (ty, attrs, loc) = (self.cursor.ty()?, self.port_attrs()?, self.cursor.location()?);
        named.extend(name.map(|(name, span)| Argument { name, span, ty, loc }));
        Ok(Port { ty, attrs, tie: None })
    }

    fn output(&mut self, named: &[Argument<'a>], may_have_attrs: bool) -> Parsed<Port> {
        let mut tie = None;
        if self.cursor.sees("%") {
            let (name, span) = self.value_name()?;
            let index = named.iter().position(|argument| argument.name == name);
            tie = Some((index.ok_or_else(|| self.cursor.expected("a tie to an argument"))?, span));
        }
        let ty = match tie {
            Some((index, _)) if !self.cursor.eat("as") => named[index].ty,
            _ => self.cursor.ty()?,
        };
        Ok(Port { ty, tie, attrs: if may_have_attrs { self.port_attrs()? } else { Dict::default() } })
    }
}
