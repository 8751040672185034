//! Recipes for the ops that move elements: each works back from the result's shape to valid operands.

use itertools::Itertools;

use super::draft::{Draft, is_shape};
use crate::ir::{DYNAMIC, Type};
use crate::rule::Datum;

/// `sizes` in the order that puts each at its place in `dims`.
fn scattered(sizes: &[i64], dims: &[usize]) -> Option<Vec<i64>> {
    (dims.len() == sizes.len())
        .then(|| (0..sizes.len()).map(|at| Some(sizes[dims.iter().position(|&dim| dim == at)?])).collect())?
}

/// The size that `compute` gives, or `?` if that of any of `parts` is.
fn unless_dynamic(parts: &[i64], compute: impl FnOnce() -> Option<i64>) -> Option<i64> {
    if parts.contains(&DYNAMIC) { Some(DYNAMIC) } else { compute().filter(|&size| is_shape(&[size])) }
}

fn product(sizes: &[i64]) -> Option<i64> {
    unless_dynamic(sizes, || sizes.iter().try_fold(1i64, |product, &size| product.checked_mul(size)))
}

impl Draft<'_, '_, '_> {
    /// Follows the op's recipe, if it has one here.
    pub fn layout(&mut self) -> Option<Option<()>> {
        let recipe = match self.def.name.as_str() {
            "stablehlo.transpose" | "linalg.transpose" => Self::transpose,
            "stablehlo.broadcast_in_dim" => Self::broadcast_in_dim,
            "linalg.broadcast" => Self::broadcast,
            "stablehlo.reshape" | "flow.tensor.reshape" => Self::reshape,
            "tensor.cast" => Self::cast,
            "tensor.collapse_shape" => Self::collapse,
            "tensor.expand_shape" => Self::expand,
            "stablehlo.slice" => Self::slice,
            "tensor.extract_slice" => Self::extract_slice,
            "tensor.insert_slice" => Self::insert_slice,
            "stablehlo.dynamic_slice" | "flow.tensor.slice" => Self::dynamic_slice,
            "stablehlo.dynamic_update_slice" | "flow.tensor.update" => Self::update,
            "stablehlo.concatenate" | "tensor.concat" => Self::concatenate,
            "stablehlo.pad" | "tensor.pad" => Self::pad,
            "stablehlo.clamp" => |draft: &mut Self, _: &[i64]| (0..3).try_for_each(|at| draft.set(at, [draft.result])),
            "shapex.tie_shape" => Self::tie_shape,
            _ => return None,
        };
        Some(self.result.shaped().and(self.result.shape()).and_then(|shape| recipe(self, shape)))
    }

    fn transpose(&mut self, shape: &[i64]) -> Option<()> {
        let proposal = self.chooser.permutation(shape.len());
        let permutation = self.dims("permutation", proposal)?;
        self.set_shape(0, &scattered(shape, &permutation)?)
    }

    fn broadcast_in_dim(&mut self, shape: &[i64]) -> Option<()> {
        let known = self.known(0, 0).and_then(Type::shape);
        let rank = known.map_or_else(|| shape.len() - self.chooser.below(shape.len() + 1), <[_]>::len);
        let mut proposal = self.chooser.subset(shape.len(), rank);
        if self.chooser.one_in(2) {
            proposal = self.chooser.shuffled(proposal);
        }
        let dims = self.dims("broadcast_dimensions", proposal)?;
        let size = |&dim: &usize| shape.get(dim).map(|&size| if self.chooser.one_in(4) { 1 } else { size });
        let source: Vec<_> = dims.iter().map(size).collect::<Option<_>>()?;
        self.set_shape(0, known.unwrap_or(&source))
    }

    fn broadcast(&mut self, shape: &[i64]) -> Option<()> {
        let count = self.chooser.below(shape.len() + 1);
        let proposal = self.chooser.subset(shape.len(), count);
        let added = self.dims("dimensions", proposal).filter(|dims| dims.is_sorted())?;
        self.set_shape(0, &(0..shape.len()).filter(|dim| !added.contains(dim)).map(|dim| shape[dim]).collect_vec())
    }

    /// `count` sizes whose product is `size`.
    fn factors(&mut self, mut size: i64, count: usize) -> Vec<i64> {
        let mut factors = Vec::new();
        for _ in 1..count {
            let divisors = (1..=size.clamp(2, 64)).filter(|divisor| size <= 0 || size % divisor == 0).collect_vec();
            factors.push(if size == DYNAMIC && self.chooser.one_in(2) { size } else { self.chooser.pick(&divisors) });
            size /= if size > 0 { factors[factors.len() - 1] } else { 1 };
        }
        factors.push(size);
        self.chooser.shuffled(factors)
    }

    fn reshape(&mut self, shape: &[i64]) -> Option<()> {
        let mut source = shape.to_vec();
        match self.chooser.below(4) {
            _ if let Some(known) = self.known(0, 0) => return self.set(0, [known]),
            0 => {}
            1 => {
                source.retain(|&size| size != 1 || self.chooser.one_in(4));
                for _ in 0..self.chooser.pick(&[0, 0, 1, 2]) {
                    source.insert(self.chooser.below(source.len() + 1), 1);
                }
            }
            2 => source = self.chooser.shuffled(source),
            _ => {
                let rank = 1 + self.chooser.below(3);
                source = self.factors(product(shape)?, rank);
            }
        }
        self.set_shape(0, &source)
    }

    fn cast(&mut self, shape: &[i64]) -> Option<()> {
        let mut source = shape.to_vec();
        for size in &mut source {
            if self.chooser.one_in(3) {
                *size = if *size == DYNAMIC { self.sketch.palette.static_size(self.chooser) } else { DYNAMIC };
            }
        }
        self.set(0, [self.known(0, 0).unwrap_or(self.result.with_shape(&source))])
    }

    /// Sets `reassociation` to groups of consecutive dimensions, of these lengths if the pattern allows.
    fn reassociation(&mut self, lengths: Vec<usize>) -> Option<Vec<Vec<usize>>> {
        let mut next = 0..;
        let groups = lengths.into_iter().map(|length| Datum::ints(next.by_ref().take(length)));
        let groups = self.attribute("reassociation", groups.collect::<Option<_>>()?)?;
        groups.as_list()?.iter().map(Datum::as_indices).collect()
    }

    fn collapse(&mut self, shape: &[i64]) -> Option<()> {
        let lengths = shape.iter().map(|_| self.chooser.pick(&[1, 2, 1, 2, 3])).collect();
        let groups = self.reassociation(lengths).filter(|groups| groups.len() == shape.len())?;
        let mut source =
            groups.iter().zip(shape).flat_map(|(group, &size)| self.factors(size, group.len())).collect_vec();
        if shape.is_empty() {
            source = vec![1; 1 + self.chooser.below(2)];
        }
        self.set(0, [self.known(0, 0).unwrap_or(self.result.with_shape(&source))])
    }

    fn expand(&mut self, shape: &[i64]) -> Option<()> {
        let mut lengths = Vec::new();
        for _ in shape {
            match lengths.last_mut() {
                Some(length) if self.chooser.one_in(2) => *length += 1,
                _ => lengths.push(1),
            }
        }
        if shape.iter().all(|&size| size == 1) && self.chooser.one_in(3) {
            lengths.clear();
        }
        let merged = |group: &Vec<usize>| {
            product(&group.iter().map(|&dim| shape.get(dim).copied()).collect::<Option<Vec<_>>>()?)
        };
        let source: Vec<_> = self.reassociation(lengths)?.iter().map(merged).collect::<Option<_>>()?;
        self.sizes("static_output_shape", shape.iter().copied())?;
        self.set_shape(0, &source)
    }

    /// Sets a list of `rank` numbers, which are all the first of `choices` half of the time.
    fn numbers(&mut self, name: &str, rank: usize, choices: &[i64]) -> Option<Vec<i64>> {
        let choices = if self.chooser.one_in(2) { choices } else { &choices[..1] };
        let proposal = (0..rank).map(|_| self.chooser.pick(choices)).collect_vec();
        let is_small = |number: &i64| *number == DYNAMIC || number.unsigned_abs() < 1 << 20;
        self.sizes(name, proposal).filter(|numbers| numbers.len() == rank && numbers.iter().all(is_small))
    }

    /// The shape of an operand that holds at least `needed` elements along each dimension.
    fn enclosing(&mut self, group: usize, needed: &[i64]) -> Option<Vec<i64>> {
        let (has_room, has_dynamic) = (self.chooser.one_in(2), self.sketch.palette.has_dynamic());
        if let Some(known) = self.known(group, 0).and_then(Type::shape) {
            let fits = known.iter().zip(needed).all(|(&size, &needed)| size == DYNAMIC || size >= needed);
            return (fits && known.len() == needed.len()).then(|| known.to_vec());
        }
        let size = |&needed: &i64| match needed {
            _ if has_dynamic && self.chooser.one_in(4) => DYNAMIC,
            DYNAMIC => 4,
            _ => needed + if has_room { self.chooser.below(3) as i64 } else { 0 },
        };
        Some(needed.iter().map(size).collect_vec()).filter(|shape| is_shape(shape))
    }

    fn slice(&mut self, shape: &[i64]) -> Option<()> {
        let starts = self.numbers("start_indices", shape.len(), &[0, 1, 2])?;
        let steps =
            self.numbers("strides", shape.len(), &[1, 2, 3]).filter(|steps| steps.iter().all(|&step| step > 0))?;
        let ends = reach(&starts, shape, &steps).filter(|ends| !ends.contains(&DYNAMIC))?;
        let spare = |(end, &step): (i64, &i64)| end + self.chooser.below(step.max(1) as usize) as i64;
        let proposal = ends.into_iter().zip(&steps).map(spare).collect_vec();
        let limits = self.sizes("limit_indices", proposal)?;
        let source = self.enclosing(0, &limits)?;
        self.set_shape(0, &source)
    }

    /// Sets the offsets, sizes and strides of a slice, and the operands from `first` on that give those that are
    /// dynamic. Gives the sizes, and how far the slice reaches.
    fn window(&mut self, first: usize, sizes: Vec<i64>, is_cramped: bool) -> Option<(Vec<i64>, Vec<i64>)> {
        let sizes = self.sizes("static_sizes", sizes).filter(|sizes| is_shape(sizes))?;
        let mut lists = Vec::new();
        for (name, group, choices) in [("static_offsets", first, [0, 1, 2]), ("static_strides", first + 2, [1, 2, 1])] {
            let mut choices = choices[..if is_cramped { 2 } else { 3 }].to_vec();
            choices.extend((group > first && self.chooser.one_in(4)).then(|| self.chooser.pick(&[0, -1])));
            choices.extend((self.count(group) != Some(0) && self.chooser.one_in(3)).then_some(DYNAMIC));
            lists.push(self.numbers(name, sizes.len(), &choices)?);
        }
        for (group, list) in [&lists[0], &sizes, &lists[1]].into_iter().enumerate() {
            self.set(first + group, list.iter().filter(|&&number| number == DYNAMIC).map(|_| Type::index()))?;
        }
        reach(&lists[0], &sizes, &lists[1]).map(|ends| (sizes, ends))
    }

    fn extract_slice(&mut self, shape: &[i64]) -> Option<()> {
        let mut sizes = shape.to_vec();
        if self.chooser.one_in(4) {
            sizes.insert(self.chooser.below(sizes.len() + 1), 1);
        }
        let (_, ends) = self.window(1, sizes, false).filter(|(sizes, _)| is_reduction(sizes, shape))?;
        let source = self.enclosing(0, &ends)?;
        self.set_shape(0, &source)
    }

    /// Sizes that fit into `shape`.
    fn smaller(&mut self, shape: &[i64]) -> Vec<i64> {
        let size = |&size: &i64| match size {
            DYNAMIC => self.size(),
            _ => size - self.chooser.below(size as usize) as i64,
        };
        shape.iter().map(size).collect()
    }

    fn insert_slice(&mut self, shape: &[i64]) -> Option<()> {
        let proposal = self.smaller(shape);
        let (mut sizes, ends) = self.window(2, proposal, true)?;
        shape.iter().zip(&ends).all(|(&size, &end)| size == DYNAMIC || end <= size).then_some(())?;
        let source = self.known(0, 0).and_then(Type::shape).filter(|known| is_reduction(&sizes, known));
        sizes.retain(|&size| size != 1 || !self.chooser.one_in(4));
        self.set_shape(0, source.unwrap_or(&sizes))
    }

    /// Gives StableHLO's `start_indices`, if the op has them, one scalar for each dimension.
    fn start_indices(&mut self, rank: usize) -> Option<()> {
        let group = self.def.operands.iter().position(|group| group.name == "start_indices");
        group.map_or(Some(()), |group| self.set(group, vec![Type::tensor(&[], Type::int(32)); rank]))
    }

    fn dynamic_slice(&mut self, shape: &[i64]) -> Option<()> {
        if self.def.attribute("slice_sizes".into()).is_some() {
            self.sizes("slice_sizes", shape.iter().copied()).filter(|sizes| !sizes.contains(&DYNAMIC))?;
        }
        let source = self.enclosing(0, shape)?;
        self.start_indices(shape.len()).and(self.set_shape(0, &source))
    }

    fn update(&mut self, shape: &[i64]) -> Option<()> {
        let (group, sizes) = (self.def.operands.iter().position(|group| group.name == "update")?, self.smaller(shape));
        self.start_indices(shape.len()).and(self.set_shape(0, shape)).and(self.set_shape(group, &sizes))
    }

    fn concatenate(&mut self, shape: &[i64]) -> Option<()> {
        let axis = self.axis(&self.def.attributes.first()?.name, shape.len())?;
        let count = self.count(0).unwrap_or_else(|| self.chooser.pick(&[2, 1, 3]));
        let (mut left, mut part, mut types) = (shape[axis], shape.to_vec(), Vec::new());
        for position in 0..count {
            let known = self.known(0, position).and_then(|ty| ty.shape()?.get(axis).copied());
            part[axis] = match known {
                _ if left == DYNAMIC || position + 1 == count => left,
                Some(size) => (0..=left).contains(&size).then_some(size)?,
                None => (1 + self.chooser.below((left as usize).saturating_sub(1)) as i64).min(left),
            };
            left -= if left == DYNAMIC { 0 } else { part[axis] };
            types.push(self.result.with_shape(&part));
        }
        self.set(0, types)
    }

    fn pad(&mut self, shape: &[i64]) -> Option<()> {
        let (rank, element, is_stablehlo) = (shape.len(), self.result.element(), self.def.regions.is_empty());
        let (names, choices): (_, &[_]) = match is_stablehlo {
            true => (["edge_padding_low", "edge_padding_high"], &[0, 1, 0, -1]),
            false => (["static_low", "static_high"], &[0, 1]),
        };
        let (low, high) = (self.numbers(names[0], rank, choices)?, self.numbers(names[1], rank, choices)?);
        let gaps = if is_stablehlo { self.numbers("interior_padding", rank, &[0, 0, 1])? } else { vec![0; rank] };
        let size = |at: usize| {
            unless_dynamic(&[shape[at], low[at], high[at], gaps[at]], || {
                let spread = shape[at] - low[at] - high[at] + gaps[at];
                (gaps[at] >= 0 && spread > 0 && spread % (gaps[at] + 1) == 0).then(|| spread / (gaps[at] + 1))
            })
        };
        self.set_shape(0, &(0..rank).map(size).collect::<Option<Vec<_>>>()?)?;
        if is_stablehlo {
            return self.set_shape(1, &[]);
        }
        self.region = Some((vec![Type::index(); rank], vec![element]));
        self.set(1, []).and(self.set(2, []))
    }

    fn tie_shape(&mut self, shape: &[i64]) -> Option<()> {
        let sizes = shape.iter().map(|&size| if size == DYNAMIC { "?".to_owned() } else { size.to_string() });
        self.set(1, [Type::other(&format!("!shapex.ranked_shape<[{}]>", sizes.format(",")))])
    }
}

/// One more than the last index that a slice reads along each dimension.
fn reach(starts: &[i64], sizes: &[i64], steps: &[i64]) -> Option<Vec<i64>> {
    let end = |(&start, &size, &step): (&i64, &i64, &i64)| {
        unless_dynamic(&[start, size, step], || {
            let last = start + (size - 1).max(0) * step;
            (start.min(last) >= 0).then(|| start.max(last) + i64::from(size > 0))
        })
    };
    itertools::izip!(starts, sizes, steps).map(end).collect()
}

/// Whether `reduced` is `sizes` less some that are 1.
fn is_reduction(sizes: &[i64], reduced: &[i64]) -> bool {
    let mut wanted = reduced.iter().peekable();
    sizes.iter().all(|size| wanted.next_if_eq(&size).is_some() || *size == 1) && wanted.peek().is_none()
}
