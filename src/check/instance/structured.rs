//! Recipes for the ops that loop: products, reductions and linalg's structured ops.

use itertools::Itertools;

use super::draft::{Draft, is_shape};
use crate::ir::{AffineExpr, AffineMap, Attr, DYNAMIC, Type};
use crate::rule::Datum;

/// The most loops that a drawn op has.
const MOST_LOOPS: usize = 16;

fn maps_of(list: &Datum) -> Option<Vec<AffineMap>> {
    let map = |item: &Datum| if let Datum::Attr(attr) = item { attr.as_map().cloned() } else { None };
    list.as_list()?.iter().map(map).collect()
}

fn list_of(maps: Vec<AffineMap>) -> Datum {
    maps.into_iter().map(|map| Datum::Attr(map.into())).collect()
}

impl Draft<'_, '_, '_> {
    /// Follows the op's recipe, if it has one here.
    pub fn structured(&mut self) -> Option<Option<()>> {
        let recipe = match self.def.name.as_str() {
            "stablehlo.dot_general" => Self::dot_general,
            "stablehlo.reduce" | "linalg.reduce" => Self::reduce,
            "linalg.generic" => Self::generic,
            "linalg.map" => Self::map,
            "linalg.fill" => |draft: &mut Self, _: &[i64]| {
                // Older releases convert the value to the tensor's element type.
                let element = draft.known(0, 0).unwrap_or_else(|| draft.likely_element(8));
                draft.set(0, [element])
            },
            "linalg.softmax" | "linalg.copy" => |draft: &mut Self, shape: &[i64]| draft.set_shape(0, shape),
            "tensor.generate" => |draft: &mut Self, shape: &[i64]| {
                draft.region = Some((vec![Type::index(); shape.len()], vec![draft.result.element()]));
                Some(())
            },
            "scf.for" => return Some(self.counted_loop()),
            name => {
                crate::eval::implied_maps(name, self.props())?;
                Self::named
            }
        };
        Some(self.result.shaped().and(self.result.shape()).and_then(|shape| recipe(self, shape)))
    }

    /// The batch and the contracted dimensions of one side of a product, whose attributes start with `side`.
    fn roles(&mut self, side: &str, rank: usize, batch: usize, summed: usize) -> Option<[Vec<usize>; 2]> {
        let mut order = (0..rank).collect_vec();
        if self.chooser.one_in(2) {
            order = self.chooser.shuffled(order);
        } else if side == "lhs" {
            order.get_mut(batch..)?.reverse();
        }
        let batch = self.dims(&format!("{side}_batching_dimensions"), order.iter().copied().take(batch))?;
        let others = order.into_iter().filter(|dim| !batch.contains(dim));
        let summed = self.dims(&format!("{side}_contracting_dimensions"), others.take(summed))?;
        Some([batch, summed])
    }

    fn dot_general(&mut self, shape: &[i64]) -> Option<()> {
        let known = [0, 1].map(|side| self.known(side, 0));
        let ranks = known.map(|ty| ty?.shape().map(<[_]>::len));
        let (batch, summed) =
            (self.chooser.below(shape.len().min(3) + 1), self.chooser.pick(&[1, 1, 1, 2, 0, 1, 2, 3]));
        let batch = self.dims("lhs_batching_dimensions", 0..batch)?.len();
        let summed = self.dims("lhs_contracting_dimensions", 0..summed)?.len();
        let free = shape.len().checked_sub(batch)?;
        let left_free = match ranks {
            [Some(rank), _] => rank.checked_sub(batch + summed)?,
            [_, Some(rank)] => free.checked_sub(rank.checked_sub(batch + summed)?)?,
            _ if self.chooser.one_in(2) => self.chooser.below(free + 1),
            _ => free / 2,
        };
        let own = [shape.get(batch..batch + left_free)?, &shape[batch + left_free..]];
        let mut sides = Vec::new();
        for (side, own) in ["lhs", "rhs"].into_iter().zip(own) {
            sides.push(self.roles(side, batch + summed + own.len(), batch, summed)?);
        }
        let known_size = |side: usize, at: usize| known[side]?.shape()?.get(*sides[side][1].get(at)?).copied();
        let size = |at| known_size(0, at).or(known_size(1, at)).unwrap_or_else(|| self.size());
        let contracted = (0..summed).map(size).collect_vec();
        let element = known[0].or(known[1]).map_or_else(|| self.narrower_element(), Type::element);
        self.widens = element != self.result.element();
        for (side, [batch_dims, summed_dims]) in sides.iter().enumerate() {
            let mut free = own[side].iter();
            let size = |dim| match [batch_dims, summed_dims].map(|dims| dims.iter().position(|&other| other == dim)) {
                [Some(at), _] => shape.get(at).copied(),
                [_, Some(at)] => contracted.get(at).copied(),
                _ => free.next().copied(),
            };
            let sizes: Vec<_> = (0..batch + summed + own[side].len()).map(size).collect::<Option<_>>()?;
            self.set(side, [known[side].unwrap_or(Type::tensor(&sizes, element))])?;
        }
        Some(())
    }

    /// The result's element type, or now and then a narrower one of the same kind, which a product accumulates in it.
    fn narrower_element(&mut self) -> Type {
        let (own, other) = (self.result.element(), self.likely_element(3));
        let is_alike = std::mem::discriminant(own.kind()) == std::mem::discriminant(other.kind())
            && own.is_unsigned() == other.is_unsigned();
        if is_alike && other.width() < own.width() && other.width() > Some(1) { other } else { own }
    }

    fn reduce(&mut self, shape: &[i64]) -> Option<()> {
        let known = self.known(0, 0).and_then(Type::shape);
        let count = known
            .map_or_else(|| Some(self.chooser.pick(&[1, 1, 2, 0])), |known| known.len().checked_sub(shape.len()))?;
        let proposal = self.chooser.subset(shape.len() + count, count);
        let (dims, mut kept) = (self.dims("dimensions", proposal)?, shape.iter().copied());
        let size = |dim| match dims.contains(&dim) {
            true => Some(known.and_then(|known| known.get(dim).copied()).unwrap_or_else(|| self.size())),
            false => kept.next(),
        };
        let source: Vec<_> = (0..shape.len() + dims.len()).map(size).collect::<Option<_>>()?;
        let (count, start) = (self.count(0).unwrap_or(1), if self.def.name == "linalg.reduce" { shape } else { &[] });
        self.set(0, vec![self.result.with_shape(&source); count])?;
        self.set(1, vec![self.result.with_shape(start); count])
    }

    fn map(&mut self, _: &[i64]) -> Option<()> {
        let count = self.count(0).unwrap_or_else(|| self.chooser.pick(&[1, 2]));
        let ty = |at| self.known(0, at).unwrap_or_else(|| self.result.with_element(self.likely_element(6)));
        let types = (0..count).map(ty).collect_vec();
        self.set(0, types)
    }

    fn counted_loop(&mut self) -> Option<()> {
        let carried = vec![self.result; self.count(3).unwrap_or(1)];
        self.region = Some(([Type::index()].into_iter().chain(carried.clone()).collect(), carried.clone()));
        (0..3).try_for_each(|bound| self.set(bound, [Type::index()])).and(self.set(3, carried))
    }

    /// How an input of a `linalg.generic` is indexed: by all loops in order, in any order, or by some of them.
    fn input_map(&mut self, loops: usize, rank: Option<usize>) -> AffineMap {
        let style = self.chooser.below(4);
        let rank = rank.unwrap_or_else(|| if style < 2 { loops } else { loops - self.chooser.below(loops + 1) });
        let mut dims = self.chooser.subset(loops, rank);
        if style % 2 == 1 {
            dims = self.chooser.shuffled(dims);
        }
        let mut map = AffineMap::projection(loops, dims);
        while map.results.len() < rank {
            map.results.insert(self.chooser.below(map.results.len() + 1), AffineExpr::Constant(0));
        }
        if rank > 0 && self.chooser.one_in(8) {
            map.results[self.chooser.below(rank)] = AffineExpr::Constant(0);
        }
        map
    }

    fn generic(&mut self, shape: &[i64]) -> Option<()> {
        let inputs = self.count(0).unwrap_or_else(|| self.chooser.pick(&[1, 2, 2, 3, 0]));
        let outputs = self.count(1).unwrap_or_else(|| self.chooser.pick(&[1, 1, 1, 1, 1, 2]));
        let summed = self.chooser.pick(&[0, 0, 1, 1, 2]);
        let summed = match self.chooser.one_in(2) {
            true => self.chooser.subset(shape.len() + summed, summed),
            false => (shape.len()..shape.len() + summed).collect(),
        };
        let kind = |dim| Datum::Attr(Attr::keyword(if summed.contains(&dim) { "reduction" } else { "parallel" }));
        let kinds = self.attribute("iterator_types", (0..shape.len() + summed.len()).map(kind).collect())?;
        let is_parallel = |kind: &Datum| kind.equals(&Datum::Attr(Attr::keyword("parallel")));
        let (loops, mut parallel) =
            (kinds.as_list()?.len(), kinds.as_list()?.iter().positions(is_parallel).collect_vec());
        if self.chooser.one_in(4) {
            parallel = self.chooser.shuffled(parallel);
        }
        let mut written = AffineMap::projection(loops, parallel.clone());
        // A reduction may keep its dimension, with size 1.
        while written.results.len() < shape.len() {
            let at = shape.iter().rposition(|&size| size == 1)?.min(written.results.len());
            written.results.insert(at, AffineExpr::Constant(0));
        }
        let rank = |draft: &Self, at| draft.known(0, at)?.shape().map(<[_]>::len);
        let mut maps = (0..inputs).map(|at| self.input_map(loops, rank(self, at))).collect_vec();
        maps.extend(vec![written; outputs]);
        let maps = maps_of(&self.attribute("indexing_maps", list_of(maps))?)?;
        // Two iterations that write one element are not parallel, and an element written once is not reduced.
        let is_sound = |map: &AffineMap| {
            let dims =
                map.results.iter().filter_map(|expr| if let AffineExpr::Dim(dim) = expr { Some(dim) } else { None });
            dims.sorted().eq(parallel.iter().sorted())
        };
        maps.get(inputs..)?.iter().all(is_sound).then_some(())?;
        let operands = (0..inputs).map(|at| (0, at)).chain((0..outputs).map(|at| (1, at))).collect_vec();
        let types = self.indexed(&maps, &operands, inputs, |draft| draft.likely_element(6))?;
        self.set(0, types[..inputs].to_vec()).and(self.set(1, types[inputs..].to_vec()))
    }

    /// The products, convolutions and poolings of linalg.
    fn named(&mut self, _: &[i64]) -> Option<()> {
        let mut maps = crate::eval::implied_maps(self.def.name.as_str(), self.props())?;
        if self.def.attribute("indexing_maps".into()).is_some() {
            let mut proposal = maps_of(&self.attribute("indexing_maps", Datum::Absent)?)?;
            if self.chooser.one_in(4) {
                let results = &mut proposal.get_mut(self.chooser.below(2))?.results;
                let last = results.len().checked_sub(2)?;
                results.swap(last, last + 1);
            }
            maps = maps_of(&self.attribute("indexing_maps", list_of(proposal))?)?;
        }
        let element = self.narrower_element();
        let types = self.indexed(&maps, &[(0, 0), (1, 0), (2, 0)], 2, |_| element)?;
        types.into_iter().enumerate().try_for_each(|(group, ty)| self.set(group, [ty]))
    }

    /// The types of `operands`, which `maps` index. The one at position `output` has the result's type.
    fn indexed(
        &mut self,
        maps: &[AffineMap],
        operands: &[(usize, usize)],
        output: usize,
        mut input_element: impl FnMut(&mut Self) -> Type,
    ) -> Option<Vec<Type>> {
        let loops = maps.first().filter(|map| maps.len() == operands.len() && map.dims <= MOST_LOOPS)?.dims;
        maps.iter().all(|map| map.dims == loops && map.symbols == 0).then_some(())?;
        let mut known = operands.iter().map(|&(group, at)| self.known(group, at)).collect_vec();
        known.get_mut(output)?.get_or_insert(self.result);
        let has_rank = |(map, ty): (&AffineMap, &Option<Type>)| {
            ty.is_none_or(|ty| ty.shape().map(<[_]>::len) == Some(map.results.len()))
        };
        let mut sizes = maps.iter().zip(&known).all(has_rank).then(|| vec![None; loops])?;
        for (map, ty) in maps.iter().zip(&known) {
            for (expr, &size) in map.results.iter().zip(ty.and_then(Type::shape).unwrap_or_default()) {
                if let AffineExpr::Dim(dim) = *expr {
                    *sizes.get_mut(dim)? = Some(size);
                }
            }
        }
        let sizes = sizes.into_iter().map(|size| size.unwrap_or_else(|| self.size())).collect_vec();
        let last = sizes.iter().map(|&size| if size == DYNAMIC { 1 << 24 } else { size.max(1) - 1 }).collect_vec();
        let size = |expr: &AffineExpr| match *expr {
            AffineExpr::Dim(dim) => sizes.get(dim).copied(),
            _ => expr.at(&last).map(|last| if is_shape(&[last]) { last + 1 } else { DYNAMIC }),
        };
        let ty = |(at, map): (usize, &AffineMap)| {
            known[at].or_else(|| {
                let element = if at < output { input_element(self) } else { self.result.element() };
                Some(Type::tensor(&map.results.iter().map(size).collect::<Option<Vec<_>>>()?, element))
            })
        };
        maps.iter().enumerate().map(ty).collect()
    }
}
