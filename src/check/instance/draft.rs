//! Drawing the attributes and operand types of one op, for a given result.

use itertools::Itertools;

use super::palette::Palette;
use super::pattern::Part;
use super::sketch::{Body, Node, Operation};
use super::{Chooser, Sketch};
use crate::dialect::{Arity, Group, OpDef, Traits, TypeClass, TypeExpr, TypeVars};
use crate::ir::{Attr, DYNAMIC, Dict, Name, Op, Type, TypeKind};
use crate::rule::{Bound, OpPattern, Operand};

/// An op being drawn. Recipes fill in the parts that they know about, and the description gives the rest.
pub(super) struct Draft<'s, 'a, 'c> {
    pub sketch: &'s mut Sketch<'a>,
    pub chooser: &'s mut Chooser<'c>,
    pub def: &'a OpDef,
    pub pattern: &'a OpPattern,
    pub node: usize,
    /// The type to aim at. For an op with no result, any type.
    pub result: Type,
    /// The result's elements need not be those that the description infers.
    pub widens: bool,
    /// What equations take for the type of a term that has none yet.
    pub guess: Type,
    /// For each group of operands, its nodes if the pattern settles how many there are, and then its types.
    given: Vec<Option<Vec<usize>>>,
    pub groups: Vec<Option<Vec<Type>>>,
    pub attributes: Vec<(Name, Option<Attr>)>,
    /// The types of the region's arguments and of what it yields, where the description does not give them.
    pub region: Option<(Vec<Type>, Vec<Type>)>,
}

impl<'s, 'a, 'c> Draft<'s, 'a, 'c> {
    /// Draws the op and adds it to the sketch. If that fails, the sketch is left half changed.
    pub fn draw(
        sketch: &'s mut Sketch<'a>,
        chooser: &'s mut Chooser<'c>,
        node: usize,
        pattern: &'a OpPattern,
        wanted: Option<(usize, Type)>,
    ) -> Option<()> {
        let def = sketch.pattern.rules.dialects().get(pattern.name)?;
        let (index, result) = wanted.unwrap_or_else(|| (0, any_result(sketch, def, node, chooser)));
        let mut draft = Self {
            given: given(sketch, def, pattern),
            groups: vec![None; def.operands.len()],
            guess: guess(sketch, result, chooser),
            attributes: Vec::new(),
            region: None,
            widens: false,
            sketch,
            chooser,
            def,
            pattern,
            node,
            result,
        };
        draft.layout().or_else(|| draft.structured()).unwrap_or(Some(()))?;
        draft.other_operands(index)?;
        draft.other_attributes()?;
        draft.finish(index, wanted.is_some())
    }

    pub fn size(&mut self) -> i64 {
        self.sketch.palette.size(self.chooser)
    }

    /// How many operands the group at this position must have.
    pub fn count(&self, group: usize) -> Option<usize> {
        self.given.get(group)?.as_ref().map(Vec::len)
    }

    /// The type that an operand already has, because the pattern uses it elsewhere too or states it.
    pub fn known(&self, group: usize, position: usize) -> Option<Type> {
        let node = *self.given.get(group)?.as_ref()?.get(position)?;
        let stated = || self.sketch.solve(node, self.guess).find(|(part, _)| *part == Part::Type)?.1.as_type();
        let root = self.sketch.nodes[0].ty.or((self.node == 0).then_some(self.result));
        self.sketch.nodes[node].ty.or(root.filter(|_| self.sketch.pattern.survivor == Some(node))).or_else(stated)
    }

    /// Gives the operands of a group their types.
    pub fn set(&mut self, group: usize, types: impl IntoIterator<Item = Type>) -> Option<()> {
        // Where the description computes the result, an operand that has another type just gives another result.
        let known = |at| self.known(group, at).filter(|_| self.def.result_type.is_some());
        let types = types.into_iter().enumerate().map(|(at, ty)| known(at).unwrap_or(ty)).collect();
        self.groups.get_mut(group).map(|group| *group = Some(types))
    }

    /// Gives a single operand the result's type, with another shape.
    pub fn set_shape(&mut self, group: usize, shape: &[i64]) -> Option<()> {
        self.set(group, [self.result.with_shape(shape)])
    }

    /// The result's element type, or now and then another.
    pub fn likely_element(&mut self, odds: usize) -> Type {
        let other = self.chooser.one_in(odds).then(|| self.sketch.palette.element(TypeClass::empty(), self.chooser));
        other.unwrap_or(self.result.element())
    }

    /// A type of `class` that has something in common with the result.
    fn relative(&mut self, class: TypeClass) -> Type {
        let (palette, chooser, result) = (&self.sketch.palette, &mut *self.chooser, self.result);
        let mut shape = result.shape().unwrap_or_default().to_vec();
        let is_elementwise = self.def.has(Traits::ELEMENTWISE);
        let has_own_class = !(class - TypeClass::CONTAINERS).is_empty();
        let ty = match chooser.below(if is_elementwise { 4 } else { 16 }) {
            0 | 1 if is_elementwise && has_own_class => result.with_element(palette.element(class, chooser)),
            0 | 1 | 4 | 5 => result,
            2 => result.with_element(palette.element(class, chooser)),
            3 if is_elementwise => chooser.pick(&[result.with_element(Type::int(1)), Type::int(1)]),
            3 => result.element(),
            6 | 7 if !shape.is_empty() => {
                let at = shape.len() - 1 - if chooser.one_in(2) { chooser.below(shape.len()) } else { 0 };
                shape[at] = if shape[at] == 1 { palette.size(chooser) } else { 1 };
                result.with_shape(&shape)
            }
            8 if !shape.is_empty() => result.with_shape(&shape[1 + chooser.below(shape.len())..]),
            9 => {
                let drawn = self.sketch.nodes.iter().filter_map(|node| node.ty).unique().collect_vec();
                chooser.pick_any(&drawn).unwrap_or(result)
            }
            11 if !shape.is_empty() => {
                let at = shape.len() - 1 - chooser.below(shape.len().min(2));
                shape[at] = palette.size(chooser);
                result.with_shape(&shape)
            }
            12 if !shape.is_empty() => result.with_shape(&chooser.shuffled(shape)),
            // The right side of a product.
            13 if let [.., columns] = shape[..] => {
                let left = self.groups.iter().flatten().flatten().next().and_then(|ty| ty.shape()?.last().copied());
                result.with_shape(&[left.unwrap_or_else(|| palette.size(chooser)), columns])
            }
            // A shape, or a list of axes.
            14 => palette.tensor(&[chooser.pick(&[shape.len() as i64, 1])], palette.element(TypeClass::INT, chooser)),
            10 => palette.tensor(&palette.shape(chooser), result.element()),
            _ => palette.any_type(class, false, chooser),
        };
        match () {
            _ if class.admits(ty) => ty,
            _ if class.admits(palette.tensor(&[], ty.element())) => palette.tensor(&[], ty.element()),
            _ if is_elementwise => ty.with_element(palette.element(class, chooser)),
            _ => palette.any_type(class, false, chooser),
        }
    }

    /// How many values a group of sizes or indices holds, as its name tells.
    fn position_count(&self, group: &Group) -> Option<usize> {
        let first = |position: usize| self.groups[position].as_ref()?.first().copied();
        if matches!(group.name.as_str(), "indices" | "starts" | "lengths") {
            let mut operands = (0..self.groups.len()).filter_map(first);
            return operands.find(|ty| ty.shaped().is_some())?.shape().map(<[_]>::len);
        }
        let owner = group
            .name
            .strip_suffix("_dims")
            .and_then(|owner| self.def.operands.iter().position(|other| other.name.trim_end_matches('s') == owner));
        let types = owner.and_then(|owner| self.groups[owner].clone()).unwrap_or(vec![self.result]);
        Some(types.iter().map(|ty| ty.dynamic_dims().count()).sum())
    }

    /// Gives types to the groups that no recipe did, by the description's type variables.
    fn other_operands(&mut self, index: usize) -> Option<()> {
        let (def, mut vars) = (self.def, TypeVars::default());
        let variable = |var| Group { name: def.name, arity: Arity::One, ty: Some(TypeExpr::Var(var)) };
        let result = def.results.get(index).or(def.results.last());
        result.inspect(|group| vars.learn(group, self.result));
        for (position, group) in def.operands.iter().enumerate() {
            let set = self.groups[position].as_ref().and_then(|types| types.first().copied());
            set.or_else(|| self.known(position, 0)).inspect(|&ty| vars.learn(group, ty));
        }
        for group in result.into_iter().chain(def.operands.iter()) {
            let Some(TypeExpr::Var(var) | TypeExpr::Element(var) | TypeExpr::Mask(var)) = group.ty else { continue };
            if vars.expected(&variable(var), Dict::default()).is_some() {
                continue;
            }
            let (class, palette) = (def.type_classes.get(var).copied().unwrap_or_default(), &self.sketch.palette);
            let ty = match result.and_then(|result| result.ty) {
                Some(TypeExpr::Element(own)) if own == var => palette.tensor(&palette.shape(self.chooser), self.result),
                Some(TypeExpr::Mask(own)) if own == var => {
                    self.result.with_element(palette.element(class, self.chooser))
                }
                Some(TypeExpr::Exact(_)) | None if !def.has(Traits::ELEMENTWISE) && def.result_type.is_none() => {
                    palette.any_type(class, false, self.chooser)
                }
                _ if !def.has(Traits::ELEMENTWISE) && self.chooser.one_in(4) => {
                    palette.any_type(class, false, self.chooser)
                }
                _ => self.relative(class),
            };
            vars.learn(&variable(var), ty);
        }
        for (position, group) in def.operands.iter().enumerate() {
            if self.groups[position].is_some() {
                continue;
            }
            let count = match (self.count(position), group.arity, group.ty) {
                (Some(count), ..) => count,
                (_, Arity::One, _) => 1,
                (_, Arity::Optional, _) => self.chooser.below(2),
                (.., Some(TypeExpr::Exact(ty))) if ty == Type::index() => self.position_count(group)?,
                (.., Some(TypeExpr::Element(_))) => self.result.element_count().filter(|&count| count <= 16)? as usize,
                _ => self.chooser.pick(&[1, 2, 3, 0]),
            };
            let is_like =
                result.is_some_and(|result| matches!(result.ty, Some(TypeExpr::Like(own)) if own == position));
            let ty = |at| {
                let expected = vars.expected(group, Dict::default()).or(is_like.then_some(self.result));
                self.known(position, at).or(expected).unwrap_or_else(|| self.relative(TypeClass::empty()))
            };
            self.groups[position] = Some((0..count).map(ty).collect());
        }
        Some(())
    }

    /// Gives `node` its type, unless it has another.
    fn assign(&mut self, node: usize, ty: Type, is_position: bool) -> Option<usize> {
        let known = &mut self.sketch.nodes[node];
        if known.ty.is_none() {
            *known = Node { ty: Some(ty), user: Some(self.node), is_position, ..Node::default() };
            self.sketch.waiting.push_back(node);
        }
        (self.sketch.nodes[node].ty == Some(ty)).then_some(node)
    }

    /// Shares typed operands among a list of the pattern, and appends their nodes.
    fn spread(&mut self, list: &[Operand], mut types: &[(Type, bool)], nodes: &mut Vec<usize>) -> Option<()> {
        for (position, operand) in list.iter().enumerate() {
            let members = match *operand {
                Operand::One(slot) => vec![self.sketch.pattern.class[slot]],
                Operand::Splice(slot) if let Some(members) = self.sketch.spliced(slot) => members,
                Operand::Splice(slot) => {
                    let later =
                        list[position + 1..].iter().filter(|operand| matches!(operand, Operand::One(_))).count();
                    let (first, most) = (self.sketch.nodes.len(), types.len().checked_sub(later)?);
                    let count = if later + position + 1 < list.len() { self.chooser.below(most + 1) } else { most };
                    let start = self.sketch.lists.len() as u32;
                    self.sketch.nodes.resize(first + count, Node::default());
                    self.sketch.lists.extend((first..first + count).map(egg::Id::from));
                    self.sketch.fill(slot, Bound::Terms(start, start + count as u32), self.node);
                    (first..first + count).collect()
                }
            };
            let (own, rest) = types.split_at_checked(members.len())?;
            for (node, &(ty, is_position)) in members.into_iter().zip(own) {
                nodes.push(self.assign(node, ty, is_position)?);
            }
            types = rest;
        }
        types.is_empty().then_some(())
    }

    fn body(&mut self, operands: &[Type], results: &[Type]) -> Option<Option<Body>> {
        let Some(pattern) = &self.pattern.body else { return Some(None) };
        let described = || self.def.body_parameters(operands).zip(self.def.body_parameters(results));
        let (parameters, results) = self.region.clone().or_else(described)?;
        let mut body = Body { slot: pattern.slot, parameters, results, yields: None };
        if let Some((count, slots)) = &pattern.shape {
            (*count == body.parameters.len() && slots.len() == body.results.len()).then_some(())?;
            let class = &self.sketch.pattern.class;
            let yields = slots.iter().zip(&body.results).map(|(&slot, &ty)| self.assign(class[slot], ty, false));
            body.yields = Some(yields.collect::<Option<_>>()?);
        }
        Some(Some(body))
    }

    /// Adds the op if it is valid. Unless that `is_required`, its result need not be the one aimed at.
    fn finish(mut self, index: usize, is_required: bool) -> Option<()> {
        let (def, groups) = (self.def, std::mem::take(&mut self.groups).into_iter().flatten().collect_vec());
        let (types, mut props) = (groups.concat(), self.props());
        if def.has_segments() {
            props = props.with(Op::SEGMENTS, Attr::ints(groups.iter().map(|group| group.len() as i64)));
        }
        let signature = self.sketch.pattern.rules.signature(def, &types, props);
        let results = match signature.infer_results().filter(|_| !self.widens) {
            Some(results) => results.to_vec(),
            None if signature.computes_results() && !self.widens => return None,
            // A root may be an op that gives the shape of its operand.
            None if let (false, [only], Some(shape)) = (
                is_required || signature.is_valid(&[self.result]),
                &def.results[..],
                types.first().and_then(|ty| ty.shape()),
            ) && only.arity == Arity::One =>
            {
                vec![self.result.with_shape(&[shape.len() as i64])]
            }
            None => vec![self.result; def.results.len().max(if def.results.is_empty() { 0 } else { index + 1 })],
        };
        (signature.is_valid(&results) && (!is_required || results.get(index) == Some(&self.result))).then_some(())?;

        let marked = def.operands.iter().zip(&groups).map(|(group, types)| {
            let is_position =
                matches!(group.ty, Some(TypeExpr::Exact(ty)) if ty == Type::index()) || group.name == "start_indices";
            types.iter().map(|&ty| (ty, is_position)).collect_vec()
        });
        let marked = if def.has_segments() { marked.collect_vec() } else { vec![marked.concat()] };
        let mut operands = Vec::new();
        for (list, types) in self.pattern.operands.iter().zip(&marked) {
            self.spread(list, types, &mut operands)?;
        }
        let body = self.body(&types, &results)?;
        let annotations = self.attributes.iter().filter(|(name, _)| def.attribute(*name).is_none());
        let attrs = annotations.filter_map(|&(name, plain)| Some((name, plain?))).collect();
        let node = &mut self.sketch.nodes[self.node];
        node.ty = Some(if let [only] = results[..] { only } else { Type::new(TypeKind::Tuple(results.clone())) });
        node.op = Some(Box::new(Operation { name: def.name, props, attrs, operands, results, body }));
        Some(())
    }
}

/// The nodes in each group of operands, where the pattern settles them.
fn given(sketch: &Sketch, def: &OpDef, pattern: &OpPattern) -> Vec<Option<Vec<usize>>> {
    let nodes = |operand: &Operand| match *operand {
        Operand::One(slot) => Some(vec![sketch.pattern.class[slot]]),
        Operand::Splice(slot) => sketch.spliced(slot),
    };
    let all = |list: &[Operand]| list.iter().map(nodes).collect::<Option<Vec<_>>>().map(|parts| parts.concat());
    if def.has_segments() {
        return pattern.operands.iter().map(|list| all(list)).collect();
    }
    let flat = pattern.operands.concat();
    if let Some((all, ranges)) =
        all(&flat).and_then(|all| Some((all.clone(), def.operand_ranges(all.len(), Dict::default())?)))
    {
        return ranges.into_iter().map(|range| Some(all[range].to_vec())).collect();
    }
    let leading = flat.iter().zip(def.operands.iter()).map_while(|(operand, group)| {
        (matches!(operand, Operand::One(_)) && group.arity == Arity::One).then(|| nodes(operand))
    });
    leading.pad_using(def.operands.len(), |_| None).collect()
}

/// A type for the result of a root.
fn any_result(sketch: &Sketch, def: &OpDef, node: usize, chooser: &mut Chooser) -> Type {
    let class = |var: usize| def.type_classes.get(var).copied().unwrap_or_default();
    let (palette, is_elementwise) = (&sketch.palette, def.has(Traits::ELEMENTWISE));
    let mut ty = match def.results.first().and_then(|result| result.ty) {
        Some(TypeExpr::Exact(ty)) => ty,
        Some(TypeExpr::Var(var)) => palette.any_type(class(var), is_elementwise, chooser),
        Some(TypeExpr::Mask(var)) => palette.any_type(class(var), is_elementwise, chooser).with_element(Type::int(1)),
        Some(TypeExpr::Element(var)) => palette.element(class(var), chooser),
        Some(TypeExpr::Like(_)) if def.has(Traits::PURE_ON_TENSORS) => {
            palette.any_type(TypeClass::TENSOR, false, chooser)
        }
        _ => palette.any_type(class(0), is_elementwise, chooser),
    };
    for (part, value) in sketch.solve(node, ty) {
        let solved = match part {
            Part::Type => value.as_type(),
            Part::Element => value.as_type().map(|element| ty.with_element(element)),
            Part::Rank => {
                value.as_index().filter(|&rank| rank <= 8).map(|rank| ty.with_shape(&palette.sizes(rank, chooser)))
            }
            Part::Shape => value.as_sizes().filter(|sizes| is_shape(sizes)).map(|shape| ty.with_shape(&shape)),
            _ => None,
        };
        ty = solved.unwrap_or(ty);
    }
    ty
}

pub(super) fn is_shape(sizes: &[i64]) -> bool {
    sizes.iter().all(|&size| (0..1 << 20).contains(&size) || size == DYNAMIC)
}

/// A guess at the types below an op: that of its result, or one of a neighbouring rank.
fn guess(Sketch { pattern, palette, .. }: &Sketch, result: Type, chooser: &mut Chooser) -> Type {
    let Some(shape) = result.shaped().and(result.shape()).filter(|_| !pattern.equations.is_empty()) else {
        return result;
    };
    let rank = shape.len().saturating_add_signed(chooser.pick(&[0, 0, 0, 1, 1, -1, 2]));
    if rank == shape.len() { result } else { result.with_shape(&Palette::sizes(palette, rank, chooser)) }
}
