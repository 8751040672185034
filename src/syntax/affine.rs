//! Reading `affine_map<…>`.

use super::{Cursor, MAX_NESTING, Parsed};
use crate::ir::{AffineExpr, AffineMap, AffineOp, Attr, AttrKind};

/// The operators that bind loosely, then those that bind tightly.
const LEVELS: [&[AffineOp]; 2] =
    [&[AffineOp::Add, AffineOp::Sub], &[AffineOp::Mul, AffineOp::FloorDiv, AffineOp::CeilDiv, AffineOp::Mod]];

struct Inputs<'a> {
    dims: Vec<&'a str>,
    symbols: Vec<&'a str>,
    /// Operators read in the current result, which bounds the depth of its tree.
    operators: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn affine_map(&mut self) -> Parsed<Attr> {
        let mark = self.mark();
        self.plain_affine_map().map(Attr::from).or_else(|_| {
            self.reset(mark);
            Ok(Attr::new(AttrKind::Other(self.spelling()?, None)))
        })
    }

    fn plain_affine_map(&mut self) -> Parsed<AffineMap> {
        self.word()?;
        self.expect("<")?;
        let dims = self.list("(", ")", Self::word)?;
        let symbols = if self.sees("[") { self.list("[", "]", Self::word)? } else { Vec::new() };
        self.expect("->")?;
        let mut inputs = Inputs { dims, symbols, operators: 0 };
        let results = self.list("(", ")", |cursor| {
            inputs.operators = 0;
            cursor.affine_expr(0, &mut inputs)
        })?;
        self.expect(">")?;
        Ok(AffineMap { dims: inputs.dims.len(), symbols: inputs.symbols.len(), results })
    }

    fn affine_expr(&mut self, level: usize, inputs: &mut Inputs<'a>) -> Parsed<AffineExpr> {
        let Some(operators) = LEVELS.get(level) else { return self.nested(|cursor| cursor.affine_operand(inputs)) };
        let mut left = self.affine_expr(level + 1, inputs)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator.spelling())) {
            inputs.operators += 1;
            if inputs.operators > MAX_NESTING {
                return Err(self.too_deep());
            }
            left = AffineExpr::Binary(operator, Box::new([left, self.affine_expr(level + 1, inputs)?]));
        }
        Ok(left)
    }

    fn affine_operand(&mut self, inputs: &mut Inputs<'a>) -> Parsed<AffineExpr> {
        if self.eat("(") {
            let inner = self.affine_expr(0, inputs)?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("-") {
            return Ok(match self.affine_expr(LEVELS.len(), inputs)? {
                AffineExpr::Constant(value) => AffineExpr::Constant(value.wrapping_neg()),
                other => AffineExpr::Binary(AffineOp::Mul, Box::new([other, AffineExpr::Constant(-1)])),
            });
        }
        if self.peek().is_ascii_digit() {
            return self.integer().map(AffineExpr::Constant);
        }
        let word = self.word()?;
        let position = |names: &[&str]| names.iter().position(|name| *name == word);
        let input = position(&inputs.dims).map(AffineExpr::Dim).or(position(&inputs.symbols).map(AffineExpr::Symbol));
        input.ok_or_else(|| self.expected("a dimension or a symbol"))
    }
}
