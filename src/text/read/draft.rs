//! The parts of an op as they are read, and putting them together.

use super::Reader;
use super::repeats::Line;
use super::scope::Argument;
use crate::dialect::{Arity, Dialects, OpDef, Target, TypeExpr, TypeVars};
use crate::ir::layout::{Hole, Slot};
use crate::ir::{Attr, Block, Dict, Form, Name, Op, Region, Type};
use crate::source::Span;
use crate::syntax::Parsed;

/// In place of a group's position: all the operands, or all the results.
pub(super) const ALL: usize = usize::MAX;

type Sizes = smallvec::SmallVec<[i64; 6]>;

/// An operand as it is written.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub name: &'a str,
    pub position: u32,
    pub span: Span,
    pub group: usize,
    pub ty: Option<Type>,
}

/// Each number beside a part is the position of its group in the op's description.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub line: Line,
    pub uses: Vec<Use<'a>>,
    pub operand_types: Vec<(usize, Type)>,
    pub results: Vec<(usize, Type)>,
    /// Further mentions of operands, each with the span of the first.
    pub echoes: Vec<(Span, Span)>,
    pub entries: Vec<(Name, Attr)>,
    pub annotations: Vec<(Name, Attr)>,
    pub props: Dict,
    /// A region that the text only implies has no span.
    pub regions: Vec<(usize, Region, Option<Span>)>,
    pub successors: Vec<(Name, Span)>,
    pub holes: Vec<Hole>,
    /// The op that stands for the body of a `linalg.map` or `linalg.reduce`.
    pub payload: Option<Name>,
    /// The sizes of the last op that had groups, and the property that records them. The next is often alike.
    last_segments: Option<(Sizes, (Name, Attr))>,
}

impl<'a> Draft<'a> {
    pub fn clear(&mut self) {
        self.uses.clear();
        self.operand_types.clear();
        self.results.clear();
        self.echoes.clear();
        self.entries.clear();
        self.annotations.clear();
        self.regions.clear();
        self.successors.clear();
        self.holes.clear();
        (self.props, self.payload) = Default::default();
    }

    pub fn add_type(&mut self, target: Target, ty: Type) {
        match target {
            Target::Operands(group) => self.operand_types.push((group, ty)),
            Target::AllOperands => self.operand_types.push((ALL, ty)),
            Target::Results(group) => self.results.push((group, ty)),
            Target::AllResults => self.results.push((ALL, ty)),
        }
    }

    pub fn add_types(&mut self, target: Target, types: impl IntoIterator<Item = Type>) {
        types.into_iter().for_each(|ty| self.add_type(target, ty));
    }

    pub fn set(&mut self, key: &str, plain: Attr) {
        self.entries.push((Name::new(key), plain));
    }

    /// Sets an attribute of the description, unless `plain` is its default.
    pub fn set_attribute(&mut self, def: &OpDef, attribute: usize, plain: Attr) {
        let attribute = &def.attributes[attribute];
        if !attribute.is_default(plain) {
            self.entries.push((attribute.name, plain));
        }
    }

    pub fn group(&self, group: usize) -> impl Iterator<Item = &Use<'a>> {
        self.uses.iter().filter(move |operand| operand.group == group)
    }

    /// Gives each operand the type that the text states for it. `None` if their numbers differ.
    fn pair_types(&mut self) -> Option<()> {
        if !self.operand_types.is_sorted_by_key(|(group, _)| *group) {
            self.operand_types.sort_by_key(|(group, _)| *group);
        }
        for stated in self.operand_types.chunk_by(|a, b| a.0 == b.0) {
            let mut operands =
                self.uses.iter_mut().filter(|operand| stated[0].0 == ALL || operand.group == stated[0].0);
            for (_, ty) in stated {
                operands.next()?.ty = Some(*ty);
            }
            operands.next().is_none().then_some(())?;
        }
        Some(())
    }

    /// Orders the parts, and works out the types that the text leaves implied. `None` if they do not fit `def`.
    pub fn settle(&mut self, def: &OpDef) -> Option<()> {
        if !self.uses.is_sorted_by_key(|operand| operand.group) {
            self.uses.sort_by_key(|operand| operand.group);
        }
        self.pair_types()?;
        if def.has_segments() {
            let sizes: Sizes = (0..def.operands.len()).map(|group| self.group(group).count() as i64).collect();
            self.last_segments.take_if(|(last, _)| *last != sizes);
            let entry = || (sizes.clone(), (Op::SEGMENTS.into(), Attr::ints(sizes.iter().copied())));
            self.entries.push(self.last_segments.get_or_insert_with(entry).1);
        }
        self.props = Dict::from_entries(&mut self.entries);
        if self.results.first().is_some_and(|(group, _)| *group == ALL) {
            for (group, range) in def.result_ranges(self.results.len())?.into_iter().enumerate() {
                self.results[range].iter_mut().for_each(|result| result.0 = group);
            }
        }
        let mut vars = TypeVars::default();
        for operand in &self.uses {
            operand.ty.inspect(|&ty| vars.learn(&def.operands[operand.group], ty));
        }
        self.results.iter().for_each(|&(group, ty)| vars.learn(&def.results[group], ty));
        let agrees =
            |stated: Type, expected: Option<Type>| expected.is_none_or(|expected| !expected.surely_differs(stated));
        for operand in &mut self.uses {
            let expected = vars.expected(&def.operands[operand.group], self.props);
            operand.ty = Some(operand.ty.or(expected).filter(|&ty| agrees(ty, expected))?);
        }
        self.settle_results(def, &vars)?;
        for (group, region) in def.regions.iter().enumerate() {
            if region.arity == Arity::One && !self.regions.iter().any(|(known, ..)| *known == group) {
                self.regions.push((group, Region::default(), None));
            }
        }
        (def.admits(&vars) && def.has_required(self.props)).then_some(())
    }

    /// Becomes the op that this one, which is called `name`, carries, and returns the name of that.
    pub fn unwrap_carrier(&mut self, name: Name, dialects: &Dialects) -> Option<Name> {
        let carried = dialects.unwrap_carrier(name, self.props, &self.annotations)?;
        let operands: Vec<_> = self.uses.iter().map(|operand| operand.ty).collect::<Option<_>>()?;
        let results: Vec<_> = self.results.iter().map(|&(_, ty)| ty).collect();
        let is_plain = self.regions.is_empty() && self.successors.is_empty();
        (is_plain && carried.def.accepts(&operands, &results, carried.props)).then_some(())?;
        (self.props, self.annotations) = (carried.props, carried.annotations);
        Some(carried.def.name)
    }

    fn settle_results(&mut self, def: &OpDef, vars: &TypeVars) -> Option<()> {
        for (index, group) in def.results.iter().enumerate() {
            let expected = vars.expected(group, self.props);
            let mut stated = self.results.iter().filter(|(known, _)| *known == index).peekable();
            match group.ty {
                _ if stated.peek().is_some() => {
                    let count = stated.try_fold(0, |count, (_, ty)| {
                        (!expected.is_some_and(|known| known.surely_differs(*ty))).then_some(count + 1)
                    })?;
                    group.arity.allows(count).then_some(())?;
                }
                Some(TypeExpr::Like(like)) => {
                    let types =
                        self.uses.iter().filter(|operand| operand.group == like).filter_map(|operand| operand.ty);
                    self.results.extend(def.results_like(types).map(|ty| (index, ty)));
                }
                _ if group.arity == Arity::One => self.results.push((index, expected?)),
                _ => {}
            }
        }
        if self.results.len() > 1 {
            self.results.sort_by_key(|(group, _)| *group);
        }
        Some(())
    }
}

impl<'a> Reader<'a> {
    /// `%name` or `%name#position`.
    #[inline]
    pub(super) fn mention(&mut self, group: usize) -> Parsed<Use<'a>> {
        let (name, mut span) = self.value_name()?;
        let mut position = 0;
        if self.cursor.peek() == b'#' && self.cursor.byte_at(self.cursor.at + 1).is_ascii_digit() {
            position = self.cursor.sigil_name(b'#')?[1..].parse().unwrap_or(u32::MAX);
            span.end = self.cursor.last_end as u32;
        }
        Ok(Use { name, position, span, group, ty: None })
    }

    #[inline]
    pub(super) fn operand(&mut self, draft: &mut Draft<'a>, group: usize) -> Parsed<()> {
        draft.uses.push(self.mention(group)?);
        Ok(())
    }

    pub(super) fn successor(&mut self, draft: &mut Draft<'a>) -> Parsed<()> {
        let start = self.cursor.at;
        draft.successors.push((self.label()?, self.cursor.span_from(start)));
        Ok(())
    }

    /// Reads a region of a custom form, whose header named the `arguments`.
    pub(super) fn custom_region(
        &mut self,
        def: &OpDef,
        draft: &mut Draft<'a>,
        group: usize,
        arguments: &[Argument<'a>],
    ) -> Parsed<()> {
        let start = self.cursor.at;
        let mut region = self.region(Some(def), arguments)?;
        if region.blocks.is_empty() {
            region.blocks.push(Block::default());
        }
        for (index, (argument, value)) in arguments.iter().zip(&region.blocks[0].args).enumerate() {
            let slot = Slot::Argument { region: group as u16, index: index as u32, was: value.id as u32 };
            draft.holes.push(Hole { span: argument.span, slot });
        }
        draft.regions.push((group, region, Some(self.cursor.span_from(start))));
        Ok(())
    }

    /// Makes the op, less its results and origin, and records its holes.
    #[inline]
    pub(super) fn assemble(&mut self, draft: &mut Draft<'a>, name: Name, form: Form) -> Parsed<Op> {
        let mut op = Op {
            form,
            props: draft.props,
            attrs: Dict::from_entries(&mut draft.annotations),
            ..Op::new(name, &[], &[])
        };
        let first = self.layout.holes.len();
        op.operands.reserve_exact(draft.uses.len());
        for (index, operand) in draft.uses.iter().enumerate() {
            let value = self.resolve(operand)?;
            op.operands.push(value);
            self.layout
                .holes
                .push(Hole { span: operand.span, slot: Slot::Operand { index: index as u32, was: value.id as u32 } });
        }
        let holes = &mut self.layout.holes;
        for &(span, original) in &draft.echoes {
            let slot = holes[first..].iter().find(|hole| hole.span == original).map(|hole| hole.slot);
            holes.extend(slot.map(|slot| Hole { span, slot }));
        }
        if !draft.regions.is_empty() {
            draft.regions.sort_by_key(|(group, ..)| *group);
            let written = draft.regions.iter().enumerate().filter_map(|(index, (.., span))| Some((index, (*span)?)));
            holes.extend(written.map(|(index, span)| Hole { span, slot: Slot::Region(index as u32) }));
            op.regions = draft.regions.drain(..).map(|(_, region, _)| region).collect();
        }
        if !draft.successors.is_empty() {
            holes.extend(
                draft
                    .successors
                    .iter()
                    .enumerate()
                    .map(|(index, &(_, span))| Hole { span, slot: Slot::Successor(index as u32) }),
            );
            op.successors = draft.successors.iter().map(|(label, _)| *label).collect();
        }
        holes.extend(&draft.holes);
        if !holes[first..].is_sorted_by_key(|hole| hole.span.start) {
            holes[first..].sort_by_key(|hole| hole.span.start);
        }
        Ok(op)
    }
}
