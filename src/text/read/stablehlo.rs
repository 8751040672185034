//! Reading the StableHLO forms that no format can express.

use super::Reader;
use super::draft::Draft;
use crate::dialect::{Arity, OpDef, Target};
use crate::ir::{Attr, Elements, Type};
use crate::syntax::{Cursor, Parsed};

impl<'a> Reader<'a> {
    pub(super) fn slice_ranges(&mut self, def: &OpDef, attributes: [usize; 3], draft: &mut Draft<'a>) -> Parsed<()> {
        let ranges = self.cursor.list("[", "]", |cursor| {
            let start = cursor.integer()?;
            cursor.expect(":")?;
            Ok([start, cursor.integer()?, if cursor.eat(":") { cursor.integer()? } else { 1 }])
        })?;
        for (part, attribute) in attributes.into_iter().enumerate() {
            draft.set_attribute(def, attribute, Attr::ints(ranges.iter().map(|range| range[part])));
        }
        Ok(())
    }

    pub(super) fn convolution_window(&mut self, _: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let mut text = String::from("#stablehlo.conv<");
        for after in ["x", "->", ","] {
            let label = |cursor: &mut Cursor| {
                cursor.word().map(str::to_owned).or_else(|_| cursor.integer().map(|at| at.to_string()))
            };
            text += &format!(
                "[{}]{}",
                self.cursor.list("[", "]", label)?.join(", "),
                if after == "," { ">" } else { after }
            );
            self.cursor.expect(after)?;
        }
        draft.set("dimension_numbers", Attr::other(&text));
        self.cursor.expect("window")?;
        self.cursor.expect("=")?;
        self.cursor.list("{", "}", |cursor| window_entry(cursor).map(|(key, plain)| draft.set(key, plain))).map(|_| ())
    }

    pub(super) fn stablehlo_while(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let (mut arguments, mut types) = (self.assignments(0, draft)?, Vec::new());
        if self.cursor.eat(":") {
            self.repeat(Arity::Variadic, Self::sees_type, |reader| reader.cursor.ty().map(|ty| types.push(ty)))?;
        }
        self.type_assignments(&mut arguments, types, 0, draft)?;
        self.attr_dict(def, true, draft)?;
        for (group, keyword) in ["cond", "do"].into_iter().enumerate() {
            self.cursor.expect(keyword)?;
            self.custom_region(def, draft, group, &arguments)?;
        }
        Ok(())
    }

    pub(super) fn stablehlo_reduce(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        self.repeat(
            Arity::Variadic,
            |reader| reader.cursor.sees("("),
            |reader| {
                reader.cursor.expect("(")?;
                reader.operand(draft, 0)?;
                ["init", ":"].into_iter().try_for_each(|token| reader.cursor.expect(token))?;
                reader.operand(draft, 1)?;
                reader.cursor.expect(")")
            },
        )?;
        let payload = if self.cursor.eat("applies") { Some(self.cursor.word_or_string()?) } else { None };
        ["across", "dimensions", "="].into_iter().try_for_each(|token| self.cursor.expect(token))?;
        draft.set("dimensions", Attr::ints(self.cursor.list("[", "]", Cursor::integer)?));
        self.attr_dict(def, false, draft)?;
        self.cursor.expect(":")?;
        self.functional_type(Target::AllOperands, Target::AllResults, draft)?;
        if let (Some(payload), &[(_, input), _]) = (payload, &draft.operand_types[..]) {
            let scalar = Type::tensor(&[], input.element());
            return self.implied_body(payload, &[scalar; 2], "stablehlo.return", draft, <[_]>::to_vec);
        }
        self.cursor.expect("reducer")?;
        // Each pair is one input's running value and its next, but the block takes all the running values first.
        let (mut running, mut next) = (Vec::new(), Vec::new());
        while self.cursor.sees("(") {
            let [first, second] = self.list("(", ")", Self::typed_argument)?[..] else {
                return Err(self.cursor.expected("a pair of arguments"));
            };
            running.push(first);
            next.push(second);
        }
        self.custom_region(def, draft, 0, &[running, next].concat())
    }
}

fn window_entry(cursor: &mut Cursor) -> Parsed<(&'static str, Attr)> {
    let key = match cursor.word()? {
        "stride" => "window_strides",
        "pad" => "padding",
        "lhs_dilate" => "lhs_dilation",
        "rhs_dilate" => "rhs_dilation",
        "reverse" => "window_reversal",
        _ => return Err(cursor.expected("a part of a window")),
    };
    cursor.expect("=")?;
    if key != "padding" {
        let ty = Type::int(if key == "window_reversal" { 1 } else { 64 });
        let items = cursor.list("[", "]", |cursor| cursor.number(ty))?;
        return Ok((key, Attr::ints(items.iter().filter_map(|item| item.as_i64()))));
    }
    let pairs = cursor.list("[", "]", |cursor| cursor.list("[", "]", Cursor::integer))?;
    let ty = Type::tensor(&[pairs.len() as i64, 2], Type::int(64));
    let elements = Elements::new(ty).filter(|_| pairs.iter().all(|pair| pair.len() == 2));
    let mut elements = elements.ok_or_else(|| cursor.expected("pairs of paddings"))?;
    pairs.concat().into_iter().for_each(|size| elements.push(size as u128));
    Ok((key, elements.into_attr(ty)))
}
