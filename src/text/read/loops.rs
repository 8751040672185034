//! Reading the headers of loops and switches, which name the arguments of their regions.

use super::Reader;
use super::draft::Draft;
use super::scope::Argument;
use crate::dialect::{Arity, OpDef, Target};
use crate::ir::{Attr, Block, Container, Elements, Op, Shaped, Type, TypeKind, Value};
use crate::syntax::Parsed;

/// The position of a loop's initial values, after its lower bounds, upper bounds and steps.
const INITIAL: usize = 3;

impl<'a> Reader<'a> {
    fn untyped_argument(&mut self) -> Parsed<Argument<'a>> {
        let (name, span) = self.value_name()?;
        Ok(Argument { name, span, ty: Type::index(), loc: None })
    }

    /// `(%argument = %operand, …)`.
    pub(super) fn assignments(&mut self, group: usize, draft: &mut Draft<'a>) -> Parsed<Vec<Argument<'a>>> {
        self.list("(", ")", |reader| {
            let argument = reader.untyped_argument()?;
            reader.cursor.expect("=")?;
            reader.operand(draft, group).map(|()| argument)
        })
    }

    /// Gives `types` to the assigned arguments and to the operands of `group`.
    pub(super) fn type_assignments(
        &self,
        arguments: &mut [Argument<'a>],
        types: Vec<Type>,
        group: usize,
        draft: &mut Draft<'a>,
    ) -> Parsed<()> {
        if arguments.len() != types.len() {
            return Err(self.cursor.expected("a type for each initial value"));
        }
        arguments.iter_mut().zip(&types).for_each(|(argument, ty)| argument.ty = *ty);
        draft.add_types(Target::Operands(group), types);
        Ok(())
    }

    /// `keyword(%argument = %operand, …) -> types`, if it is there.
    fn carried(&mut self, keyword: &str, draft: &mut Draft<'a>) -> Parsed<Vec<Argument<'a>>> {
        if !self.cursor.eat(keyword) {
            return Ok(Vec::new());
        }
        let mut arguments = self.assignments(INITIAL, draft)?;
        self.cursor.expect("->")?;
        let types = self.cursor.result_types()?;
        self.type_assignments(&mut arguments, types, INITIAL, draft).map(|()| arguments)
    }

    pub(super) fn for_loop(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let mut counter = self.untyped_argument()?;
        for (group, token) in ["=", "to", "step"].into_iter().enumerate() {
            self.cursor.expect(token)?;
            self.operand(draft, group)?;
        }
        let carried = self.carried("iter_args", draft)?;
        if self.cursor.eat(":") {
            counter.ty = self.cursor.ty()?;
        }
        draft.add_type(Target::Operands(0), counter.ty);
        self.custom_region(def, draft, 0, &[vec![counter], carried].concat())
    }

    pub(super) fn forall_loop(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let counters = self.list("(", ")", Self::untyped_argument)?;
        let mut bounds = [vec![0; counters.len()], Vec::new(), vec![1; counters.len()]];
        let tokens: &[_] = if self.cursor.sees("in") { &[(1, "in")] } else { &[(0, "="), (1, "to"), (2, "step")] };
        for &(group, token) in tokens {
            self.cursor.expect(token)?;
            bounds[group] = self.mixed_list("(", ")", group, draft)?;
        }
        for (key, values) in ["staticLowerBound", "staticUpperBound", "staticStep"].into_iter().zip(bounds) {
            draft.set(key, Attr::ints(values));
        }
        let carried = self.carried("shared_outs", draft)?;
        self.custom_region(def, draft, 0, &[counters, carried].concat())
    }

    pub(super) fn parallel_loop(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let counters = self.list("(", ")", Self::untyped_argument)?;
        for (group, token) in ["=", "to", "step", "init"].into_iter().enumerate() {
            if self.cursor.eat(token) {
                self.list("(", ")", |reader| reader.operand(draft, group))?;
            }
        }
        if self.cursor.eat("->") {
            draft.add_types(Target::Operands(INITIAL), self.cursor.result_types()?);
        }
        self.custom_region(def, draft, 0, &counters)
    }

    pub(super) fn while_loop(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let mut arguments = if self.cursor.sees("(") { self.assignments(0, draft)? } else { Vec::new() };
        self.cursor.expect(":")?;
        let (inputs, results) = self.cursor.function_type()?;
        self.type_assignments(&mut arguments, inputs, 0, draft)?;
        draft.add_types(Target::AllResults, results);
        self.custom_region(def, draft, 0, &arguments)?;
        self.cursor.expect("do")?;
        self.custom_region(def, draft, 1, &[])
    }

    pub(super) fn index_switch_cases(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let mut cases = Vec::new();
        while self.cursor.eat("case") {
            cases.push(self.cursor.integer()?);
            self.custom_region(def, draft, 1, &[])?;
        }
        draft.set("cases", Attr::ints(cases));
        self.cursor.expect("default")?;
        self.custom_region(def, draft, 0, &[])
    }

    /// `[default: ^block(…), 1: ^block(…), …]`.
    pub(super) fn switch_cases(&mut self, _: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let flag = draft.operand_types.first().map(|(_, ty)| *ty).filter(|ty| ty.is_integer());
        let Some((flag, mut values)) = flag.and_then(|flag| Some((flag, Elements::new(flag)?))) else {
            return Err(self.cursor.expected("a switch on an integer"));
        };
        let mut sizes = Vec::new();
        self.list("[", "]", |reader| {
            let is_default = draft.successors.is_empty();
            if is_default {
                reader.cursor.expect("default")?
            } else {
                values.push(reader.cursor.integer()? as u128)
            }
            reader.cursor.expect(":")?;
            reader.successor(draft)?;
            let (group, before) = (if is_default { 1 } else { 2 }, draft.uses.len());
            if reader.cursor.eat("(") {
                reader.repeat(Arity::Variadic, Self::sees_operand, |reader| reader.operand(draft, group))?;
                let types = reader.cursor.list(":", ")", |cursor| cursor.ty())?;
                draft.add_types(Target::Operands(group), types);
            }
            sizes.extend((!is_default).then_some((draft.uses.len() - before) as i64));
            Ok(())
        })?;
        if !sizes.is_empty() {
            let shaped = Shaped {
                container: Container::Vector,
                shape: Some(vec![sizes.len() as i64]),
                element: flag,
                extras: Vec::new(),
            };
            draft.set("case_values", values.into_attr(Type::new(TypeKind::Shaped(shaped))));
        }
        draft.set("case_operand_segments", Attr::ints(sizes));
        Ok(())
    }

    pub(super) fn payload_op(&mut self, _: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        if self.cursor.eat("{") {
            draft.payload = Some(self.cursor.word_or_string()?);
            self.cursor.expect("}")?;
        }
        Ok(())
    }

    /// The body of `linalg.reduce` or `linalg.map`: written after its arguments, or implied by a payload op.
    pub(super) fn payload_body(&mut self, def: &'a OpDef, draft: &mut Draft<'a>) -> Parsed<()> {
        let Some(payload) = draft.payload else {
            let arguments = self.list("(", ")", Self::typed_argument)?;
            return self.custom_region(def, draft, 0, &arguments);
        };
        let types: Vec<_> = draft.operand_types.iter().map(|(_, ty)| ty.element()).collect();
        let is_reduction = def.operands[1].arity == Arity::Variadic;
        self.implied_body(payload, &types, "linalg.yield", draft, |args| match args.split_last() {
            Some((out, inputs)) if is_reduction => [&[*out], inputs].concat(),
            split => split.map_or(Vec::new(), |(_, inputs)| inputs.to_vec()),
        })
    }

    /// Adds the region that applies `payload` to some of its arguments, and gives a value like the last of them.
    pub(super) fn implied_body(
        &self,
        payload: crate::ir::Name,
        types: &[Type],
        terminator: &str,
        draft: &mut Draft<'a>,
        operands: impl Fn(&[Value]) -> Vec<Value>,
    ) -> Parsed<()> {
        let mut block = Block::new(types);
        let op = Op::new(payload, &operands(&block.args), &types[types.len().saturating_sub(1)..]);
        let operand_types: Vec<_> = op.operands().iter().map(|value| value.ty).collect();
        let fits = |def: &OpDef| def.accepts(&operand_types, &types[types.len().saturating_sub(1)..], op.props());
        if !self.dialects.get(payload).is_some_and(fits) {
            return Err(self.cursor.expected("a described op for the body"));
        }
        let results = block.push(op).to_vec();
        block.push(Op::new(terminator, &results, &[]));
        draft.regions.push((0, block.into(), None));
        Ok(())
    }
}
