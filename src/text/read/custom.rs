//! Reading an op by the format in its description.

use super::Reader;
use super::draft::Draft;
use crate::dialect::{Arity, Element, Kind, OpDef, Target};
use crate::ir::{Attr, AttrKind, Name};
use crate::syntax::Parsed;

impl Draft<'_> {
    /// Sorts a dictionary into the op's own attributes and annotations, and says whether it had any of the first.
    pub fn absorb(&mut self, def: &OpDef, entries: &[(Name, Attr)]) -> Option<bool> {
        let annotations = self.annotations.len();
        for &(key, value) in entries {
            if !def.absorb(key, value, &mut self.entries)? {
                self.annotations.push((key, value));
            }
        }
        Some(self.annotations.len() - annotations < entries.len())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn custom_op(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let syntax = def.syntax.as_deref().ok_or_else(|| self.cursor.expected("the generic form"))?;
        self.elements(def, syntax, draft)?;
        if !self.sees_end_of_custom_op() {
            return Err(self.cursor.expected("the end of the op"));
        }
        draft.settle(def).ok_or_else(|| self.cursor.expected("the types and attributes that its description gives"))
    }

    fn elements(&mut self, def: &'a OpDef, elements: &[Element], draft: &mut Draft<'a>) -> Parsed<()> {
        for element in elements {
            match element {
                Element::Literal(token) => self.cursor.expect(token)?,
                Element::Space(_) => {}
                Element::Operands(group) => match def.operands[*group].arity {
                    Arity::One => self.operand(draft, *group)?,
                    arity => self.repeat(arity, Self::sees_operand, |reader| reader.operand(draft, *group))?,
                },
                Element::Types(target) => {
                    self.repeat(arity(def, *target), Self::sees_type, |reader| reader.types(def, *target, draft))?
                }
                Element::AttrDict { keyword } => self.attr_dict(def, *keyword, draft)?,
                Element::Optional { items, .. } if self.sees_group(def, items) => self.elements(def, items, draft)?,
                Element::Optional { .. } => {}
                Element::Attribute(index) => {
                    let plain = self.plain(&def.attributes[*index].kind)?;
                    draft.set_attribute(def, *index, plain);
                }
                Element::Regions(group) => {
                    let sees = |reader: &mut Self| reader.cursor.sees("{");
                    self.repeat(def.regions[*group].arity, sees, |reader| {
                        reader.custom_region(def, draft, *group, &[])
                    })?;
                }
                Element::Successors(group) => {
                    self.repeat(
                        def.successors[*group].arity,
                        |reader| reader.cursor.sees("^"),
                        |reader| reader.successor(draft),
                    )?;
                }
                Element::FunctionalType(inputs, results) => self.functional_type(*inputs, *results, draft)?,
                Element::PropDict { angled: false } => match self.cursor.peek_alias().and_then(Attr::as_dict) {
                    Some(dict) => {
                        self.cursor.skip_token().and_then(|()| self.absorb(def, dict.entries(), false, draft))?
                    }
                    None => self.attr_dict(def, false, draft)?,
                },
                Element::PropDict { angled: true } => self.prop_dict(def, draft)?,
                Element::Custom(hook, arguments) => self.hook(def, *hook, arguments, draft)?,
            }
        }
        Ok(())
    }

    /// Reads as many items as `arity` allows. A comma belongs to the list only if another item follows it.
    #[inline]
    pub(super) fn repeat(
        &mut self,
        arity: Arity,
        sees: impl Fn(&mut Self) -> bool,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if arity != Arity::One && !sees(self) {
            return Ok(());
        }
        item(self)?;
        while arity == Arity::Variadic && self.cursor.sees(",") {
            let mark = self.cursor.mark();
            self.cursor.expect(",")?;
            if !sees(self) {
                self.cursor.reset(mark);
                break;
            }
            item(self)?;
        }
        Ok(())
    }

    pub(super) fn sees_operand(&mut self) -> bool {
        self.cursor.peek() == b'%' && !(self.cursor.on_new_line() && self.sees_results())
    }

    pub(super) fn sees_type(&mut self) -> bool {
        self.cursor.sees_type()
    }

    /// One type or, for the results after an arrow, a list in parentheses.
    #[inline]
    fn types(&mut self, def: &OpDef, target: Target, draft: &mut Draft<'a>) -> Parsed<()> {
        if self.cursor.peek() == b'('
            && arity(def, target) != Arity::One
            && self.cursor.text[..self.cursor.last_end].ends_with("->")
        {
            draft.add_types(target, self.cursor.result_types()?);
        } else {
            draft.add_type(target, self.cursor.ty()?);
        }
        Ok(())
    }

    pub(super) fn functional_type(&mut self, inputs: Target, results: Target, draft: &mut Draft<'a>) -> Parsed<()> {
        self.list("(", ")", |reader| reader.cursor.ty().map(|ty| draft.add_type(inputs, ty)))?;
        self.cursor.expect("->")?;
        draft.add_types(results, self.cursor.result_types()?);
        Ok(())
    }

    /// Whether the optional group of these `items` starts here: its first literals and the piece after them.
    #[inline]
    fn sees_group(&mut self, def: &OpDef, items: &[Element]) -> bool {
        let mark = self.cursor.mark();
        let mut seen = true;
        for item in items {
            seen = match item {
                Element::Literal(token) => self.cursor.eat(token),
                Element::Operands(_) => self.sees_operand(),
                Element::Attribute(index) => self.sees_plain(&def.attributes[*index].kind),
                Element::Regions(_) => self.cursor.sees("{"),
                Element::Successors(_) => self.cursor.sees("^"),
                Element::Types(_) => self.cursor.sees_type(),
                _ => true,
            };
            if !seen || !matches!(item, Element::Literal(_) | Element::Space(_)) {
                break;
            }
        }
        self.cursor.reset(mark);
        seen
    }

    fn sees_plain(&mut self, kind: &Kind) -> bool {
        match kind {
            Kind::Word(cases) | Kind::Numbered(_, cases) | Kind::Spelled(_, cases) => {
                let word = self.cursor.peek_word();
                cases.iter().any(|case| *case == word)
            }
            Kind::String => self.cursor.sees("\"") && !self.sees_generic_op(),
            Kind::Symbol | Kind::SymbolName => self.cursor.sees("@"),
            Kind::Ints(_) | Kind::List(_) | Kind::Field(..) | Kind::Ties => self.cursor.sees("["),
            Kind::Int(_) => matches!(self.cursor.peek(), b'-' | b'0'..=b'9'),
            Kind::Type => self.cursor.sees_type(),
            Kind::Any => !matches!(self.cursor.peek(), b':' | b',' | b')' | b'%' | b'}'),
            Kind::Unit | Kind::Flag | Kind::Flags(..) => true,
        }
    }

    /// An attribute as a custom form writes it.
    pub(super) fn plain(&mut self, kind: &Kind) -> Parsed<Attr> {
        let cursor = &mut self.cursor;
        let known = match kind {
            Kind::Any => Some(cursor.attr()?),
            Kind::Unit | Kind::Flag => Some(Attr::unit()),
            Kind::Int(ty) => Some(cursor.number(*ty)?),
            Kind::String => Some(Attr::new(AttrKind::String(cursor.string()?))),
            Kind::SymbolName => Some(Attr::string(&cursor.symbol_name()?)),
            Kind::Symbol => Some(cursor.symbol_ref()?),
            Kind::Type => Some(cursor.ty()?.into()),
            Kind::Ints(_) | Kind::Field(..) | Kind::Ties => {
                Some(Attr::ints(cursor.list("[", "]", |cursor| cursor.integer())?))
            }
            Kind::Word(_) | Kind::Numbered(..) | Kind::Spelled(..) => kind.case(&cursor.word_or_string()?),
            Kind::Flags(..) => {
                let mut words = vec![cursor.word()?];
                while cursor.eat(",") {
                    words.push(cursor.word()?);
                }
                kind.flag_set(&words)
            }
            Kind::List(item) => Some(Attr::array(self.list("[", "]", |reader| reader.plain(item))?)),
        };
        known.ok_or_else(|| self.cursor.expected("a case that the description names"))
    }

    #[inline]
    pub(super) fn attr_dict(&mut self, def: &OpDef, keyword: bool, draft: &mut Draft<'a>) -> Parsed<()> {
        let present = if keyword {
            self.cursor.eat("attributes")
        } else {
            self.cursor.peek() == b'{' && !self.cursor.sees("{-#") && !self.sees_region()
        };
        if present {
            let entries = self.cursor.dict_entries()?;
            self.absorb(def, &entries, false, draft)?;
        }
        Ok(())
    }

    fn prop_dict(&mut self, def: &OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        if self.cursor.sees("<") {
            let entries = self.cursor.list("<", ">", |cursor| cursor.dict_entry())?;
            if entries.iter().any(|(key, _)| def.attribute(*key).is_none()) {
                return Err(self.cursor.expected("only properties that the description names"));
            }
            self.absorb(def, &entries, true, draft)?;
        }
        Ok(())
    }

    fn absorb(&mut self, def: &OpDef, entries: &[(Name, Attr)], angled: bool, draft: &mut Draft<'a>) -> Parsed<()> {
        if draft
            .absorb(def, entries)
            .ok_or_else(|| self.cursor.expected("attributes of the kinds that the description gives"))?
        {
            self.layout.angled_props.insert(def.name, angled);
            self.is_unrepeatable = true;
        }
        Ok(())
    }
}

#[inline]
fn arity(def: &OpDef, target: Target) -> Arity {
    match target {
        Target::Operands(group) => def.operands[group].arity,
        Target::Results(group) => def.results[group].arity,
        Target::AllOperands | Target::AllResults => Arity::Variadic,
    }
}
