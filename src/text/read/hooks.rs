//! Reading the lists and types that no format can express.

use super::Reader;
use super::draft::Draft;
use crate::dialect::{Arity, Element, Hook, Kind, OpDef, Target};
use crate::ir::{Attr, DYNAMIC, Type};
use crate::syntax::Parsed;

/// The groups that hold the dynamic dimensions of arguments and of results.
type DimGroups = Option<(usize, usize)>;

impl<'a> Reader<'a> {
    pub(super) fn hook(
        &mut self,
        def: &'a OpDef,
        hook: Hook,
        arguments: &[Element],
        draft: &mut Draft<'a>,
    ) -> Parsed<()> {
        use Element::{Attribute, Operands, Types};
        match (hook, arguments) {
            (Hook::TypeOrValue, &[Attribute(ty), Attribute(value)]) => self.type_or_value(def, ty, value, draft),
            (Hook::DynamicIndexList, &[Operands(group), Attribute(sizes)]) => {
                let plain = self.mixed_list("[", "]", group, draft)?;
                draft.set_attribute(def, sizes, Attr::ints(plain));
                Ok(())
            }
            (Hook::SameOrFunctionalType | Hook::SelectType, _) if self.cursor.sees("(") => {
                self.functional_type(Target::AllOperands, Target::AllResults, draft)
            }
            (Hook::SameOrFunctionalType | Hook::SelectType | Hook::ConditionType, _) => self.shared_type(hook, draft),
            (
                Hook::ShapedFunctionType,
                &[Operands(inputs), Operands(input_dims), Operands(result_dims), Attribute(ties)],
            ) => {
                let plain = self.tied_function_type(inputs, Some((input_dims, result_dims)), draft)?;
                plain.inspect(|&plain| draft.set_attribute(def, ties, plain));
                Ok(())
            }
            (Hook::TiedFunctionType, &[Operands(inputs), Attribute(ties)]) => {
                let plain = self.tied_function_type(inputs, None, draft)?;
                plain.inspect(|&plain| draft.set_attribute(def, ties, plain));
                Ok(())
            }
            (Hook::TiedResult, &[Operands(target)]) => {
                let (_, ty) = self.tied_result(target, &[], draft)?;
                draft.add_type(Target::AllResults, ty);
                Ok(())
            }
            (Hook::ShapedOperands, &[Operands(values), Operands(dims)]) => {
                self.repeat(Arity::Variadic, Self::sees_operand, |reader| {
                    reader.operand(draft, values)?;
                    reader.cursor.expect(":")?;
                    draft.add_type(Target::Operands(values), reader.cursor.ty()?);
                    reader.dims(Some(dims), draft)
                })
            }
            (Hook::TypeAlias, &[Attribute(encoding), Types(target)]) => {
                let first = self.cursor.ty()?;
                draft.set_attribute(def, encoding, first.into());
                draft.add_type(target, if self.cursor.eat("as") { self.cursor.ty()? } else { first });
                Ok(())
            }
            (Hook::EntryPoints, &[Attribute(entries)]) => {
                let symbol = |reader: &mut Self| reader.plain(&Kind::Symbol);
                let symbols = if self.cursor.sees("{") { self.list("{", "}", symbol)? } else { vec![symbol(self)?] };
                draft.set_attribute(def, entries, Attr::array(symbols));
                Ok(())
            }
            (Hook::SliceRanges, &[Attribute(starts), Attribute(limits), Attribute(strides)]) => {
                self.slice_ranges(def, [starts, limits, strides], draft)
            }
            _ => self.header_hook(def, hook, draft),
        }
    }

    /// Reads the forms that take no arguments, and so expect their op's groups at fixed positions.
    fn header_hook(&mut self, def: &'a OpDef, hook: Hook, draft: &mut Draft<'a>) -> Parsed<()> {
        type Read<'a> = fn(&mut Reader<'a>, &'a OpDef, &mut Draft<'a>) -> Parsed<()>;
        let (operands, regions, read): (usize, usize, Read<'a>) = match hook {
            Hook::Function => (0, 1, Self::function),
            Hook::ConvolutionWindow => (0, 0, Self::convolution_window),
            Hook::SwitchCases => (3, 0, Self::switch_cases),
            Hook::IndexSwitchCases => (0, 2, Self::index_switch_cases),
            Hook::ForLoop => (4, 1, Self::for_loop),
            Hook::ForallLoop => (4, 1, Self::forall_loop),
            Hook::ParallelLoop => (4, 1, Self::parallel_loop),
            Hook::WhileLoop => (1, 2, Self::while_loop),
            Hook::StablehloWhile => (1, 2, Self::stablehlo_while),
            Hook::StablehloReduce => (2, 1, Self::stablehlo_reduce),
            Hook::PayloadOp => (0, 1, Self::payload_op),
            _ => (2, 1, Self::payload_body),
        };
        if def.operands.len() < operands || def.regions.len() < regions {
            return Err(self.cursor.expected("a description with the operands and regions that this form reads"));
        }
        read(self, def, draft)
    }

    fn type_or_value(&mut self, def: &OpDef, ty: usize, value: usize, draft: &mut Draft<'a>) -> Parsed<()> {
        let stated = if self.cursor.eat(":") { Some(self.cursor.ty()?) } else { None };
        let initial = if self.cursor.eat("=") { Some(self.cursor.attr()?) } else { None };
        let found = stated.or(initial.and_then(Attr::ty)).unwrap_or_else(Type::unknown);
        draft.set_attribute(def, ty, found.into());
        initial.inspect(|&initial| draft.set_attribute(def, value, initial));
        if stated.is_none() && initial.is_none() { Err(self.cursor.expected("a type or a value")) } else { Ok(()) }
    }

    /// Integers and operands. Each operand joins `group`, and is [`DYNAMIC`] in the list returned.
    pub(super) fn mixed_list(
        &mut self,
        open: &str,
        close: &str,
        group: usize,
        draft: &mut Draft<'a>,
    ) -> Parsed<Vec<i64>> {
        self.list(open, close, |reader| match reader.cursor.peek() {
            b'%' => reader.operand(draft, group).map(|()| DYNAMIC),
            _ => reader.cursor.integer(),
        })
    }

    /// One type for the result and all operands, after any for a condition.
    fn shared_type(&mut self, hook: Hook, draft: &mut Draft<'a>) -> Parsed<()> {
        let mut ty = self.cursor.ty()?;
        let mut first = if hook == Hook::ConditionType { Type::int(1) } else { ty };
        if hook != Hook::SameOrFunctionalType && self.cursor.eat(",") {
            (first, ty) = (ty, self.cursor.ty()?);
        }
        for (index, operand) in draft.uses.iter_mut().enumerate() {
            operand.ty = Some(if index == 0 { first } else { ty });
        }
        draft.add_type(Target::AllResults, ty);
        Ok(())
    }

    fn dims(&mut self, group: Option<usize>, draft: &mut Draft<'a>) -> Parsed<()> {
        if let Some(group) = group.filter(|_| self.cursor.sees("{")) {
            self.list("{", "}", |reader| reader.operand(draft, group))?;
        }
        Ok(())
    }

    /// Reads the types, and returns the ties if there are any.
    fn tied_function_type(&mut self, group: usize, dims: DimGroups, draft: &mut Draft<'a>) -> Parsed<Option<Attr>> {
        let inputs = self.list("(", ")", |reader| {
            let ty = reader.cursor.ty()?;
            reader.dims(dims.map(|dims| dims.0), draft).map(|()| ty)
        })?;
        self.cursor.expect("->")?;
        let is_list = self.cursor.sees("(");
        let mut result = |reader: &mut Self| {
            let (tie, ty) = reader.tied_result(group, &inputs, draft)?;
            draft.add_type(Target::AllResults, ty);
            reader.dims(dims.map(|dims| dims.1), draft).map(|()| tie)
        };
        let ties = if is_list { self.list("(", ")", result)? } else { vec![result(self)?] };
        draft.add_types(Target::Operands(group), inputs);
        Ok(ties.iter().any(|&tie| tie >= 0).then(|| Attr::ints(ties)))
    }

    /// `type`, `%operand` or `%operand as type`: the operand's position in its group, or -1, and the type.
    fn tied_result(&mut self, group: usize, types: &[Type], draft: &mut Draft<'a>) -> Parsed<(i64, Type)> {
        if !self.cursor.sees("%") {
            return Ok((-1, self.cursor.ty()?));
        }
        let echo = self.mention(group)?;
        let found = draft
            .group(group)
            .enumerate()
            .find(|(_, operand)| (operand.name, operand.position) == (echo.name, echo.position));
        let (index, span) = found
            .map(|(index, operand)| (index, operand.span))
            .ok_or_else(|| self.cursor.expected("a tie to an operand"))?;
        draft.echoes.push((echo.span, span));
        let ty = if self.cursor.eat("as") { Some(self.cursor.ty()?) } else { types.get(index).copied() };
        Ok((index as i64, ty.ok_or_else(|| self.cursor.expected("`as`"))?))
    }
}
