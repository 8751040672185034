//! Constant folding.

use smallvec::SmallVec;

use super::catalog;
use super::compile::pure_op;
use super::context::{Context, Flow};
use super::operands::Operands;
use super::signature::Signature;
use super::value::{Datum, Scalar};
use crate::ir::{Attr, Dict, Name, Type};

/// Ops whose result holds only elements of their first operand.
const REARRANGING: &[&str] = &[
    "stablehlo.broadcast_in_dim",
    "stablehlo.broadcast",
    "stablehlo.reshape",
    "stablehlo.transpose",
    "stablehlo.slice",
    "stablehlo.dynamic_slice",
    "stablehlo.reverse",
    "tensor.collapse_shape",
    "tensor.splat",
    "linalg.fill",
    "linalg.broadcast",
    "linalg.transpose",
    "vector.broadcast",
    "flow.tensor.splat",
    "flow.tensor.clone",
];
/// The same, if the result has a static shape with as many elements as the operand.
const RESHAPING: &[&str] = &["tensor.expand_shape", "tensor.reshape", "flow.tensor.reshape"];

/// The results of a region-less op on constants, if they are certain to the bit on every target.
///
/// Elementwise ops and rearrangements of splats give splats of any size. Other ops are folded only if no operand or
/// result has more than `max_elements`.
pub(crate) fn fold(
    name: Name,
    props: Dict,
    operands: &[Attr],
    results: &[Type],
    max_elements: u64,
) -> Option<SmallVec<[Attr; 1]>> {
    let types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.ty()).collect::<Option<_>>()?;
    let op = Signature { name: name.as_str(), props, operands: &types, results, index_width: 64 };
    let wide = fold_at(&op, operands, max_elements).filter(|folded| !folded.is_empty())?;
    if types.iter().chain(results).any(|ty| ty.element() == Type::index()) {
        let narrow = fold_at(&Signature { index_width: 32, ..op }, operands, max_elements)?;
        let agree = |(&wide, &narrow)| wide == narrow || Datum::from_attr(wide, 32) == Datum::from_attr(narrow, 32);
        return wide.iter().zip(&narrow).all(agree).then_some(wide);
    }
    Some(wide)
}

fn fold_at(op: &Signature, operands: &[Attr], max_elements: u64) -> Option<SmallVec<[Attr; 1]>> {
    if let ([a] | [a, _], [.., b], &[ty]) = (operands, operands, op.results)
        && ty.shaped().is_none()
        && let (Some(a), Some(b)) = (Scalar::from_attr(*a, op.index_width), Scalar::from_attr(*b, op.index_width))
    {
        // Nearly every fold is of this kind, and it needs no list.
        let kernel = catalog::kernel(op, 0)?;
        let result = certain(|context| kernel.apply(&[&a, &b][..operands.len()], context).map(Datum::Scalar))?;
        return Some(SmallVec::from_buf([result.to_attr(ty)?]));
    }
    let read = |attr| Datum::from_attr(attr, op.index_width);
    let is_small = |ty: &Type| ty.shaped().is_none() || ty.element_count().is_some_and(|count| count <= max_elements);
    let expanded = || -> Option<SmallVec<[Datum; 3]>> {
        op.operands.iter().chain(op.results).all(is_small).then(|| operands.iter().copied().map(read).collect())?
    };
    let fold_result = |(position, &ty): (usize, &Type)| {
        let Some(kernel) = catalog::kernel(op, position) else {
            let keeps_count =
                RESHAPING.contains(&op.name) && op.operands.first()?.element_count() == ty.element_count();
            let rearranges = keeps_count || REARRANGING.contains(&op.name);
            if rearranges && let Some(splat) = operands.first()?.splat_value().and_then(|fill| Attr::splat(fill, ty)) {
                return Some(splat);
            }
            let (values, compute) = (expanded()?, pure_op(op)?);
            return certain(|context| compute(Operands::new(values[..].into()), context))?.to_attr(ty);
        };
        let splats: Option<SmallVec<[Datum; 3]>> = operands.iter().map(|attr| read(attr.splat_value()?)).collect();
        let is_splat = splats.is_some();
        let values = splats.or_else(expanded)?;
        let values: SmallVec<[&Datum; 3]> = values.iter().collect();
        let result = certain(|context| kernel.map(&values, ty.element(), context))?;
        if is_splat { Attr::splat(result.to_attr(ty.element())?, ty) } else { result.to_attr(ty) }
    };
    op.results.iter().enumerate().map(fold_result).collect()
}

/// The result of `run`, if every target and every open choice gives the same number in each element.
fn certain(run: impl Fn(&mut Context) -> Flow<Datum>) -> Option<Datum> {
    const MOST_CHOICES: u32 = 4;
    const FUEL: u64 = 1 << 24;
    let attempt = |script| {
        let mut context = Context { script, fuel: FUEL, ..Context::default() };
        let result = run(&mut context).ok()?;
        let is_open = context.unportable || context.vague || context.choices > MOST_CHOICES;
        (!is_open && !result.elements().iter().any(Scalar::has_nan)).then_some((result, context.choices))
    };
    let (result, choices) = attempt(0)?;
    (1..1 << choices)
        .all(|script| attempt(script).is_some_and(|(other, _)| result.is_identical(&other)))
        .then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::FloatKind;

    fn folded(name: &str, props: Dict, operands: &[Attr], result: Type) -> Option<Attr> {
        fold(Name::new(name), props, operands, &[result], 16).map(|results| results[0])
    }

    fn flags(key: &str, flag: &str) -> Dict {
        Dict::default().with(key, Attr::array([Attr::keyword(flag)]))
    }

    #[test]
    fn integers_fold_unless_poison_or_undefined() {
        let i8 = Type::int(8);
        let run = |name, props, a, b| folded(name, props, &[Attr::int(a, i8), Attr::int(b, i8)], i8)?.as_i64();
        let none = Dict::default();
        assert_eq!(run("arith.addi", none, 100, 30), Some(-126));
        assert_eq!(run("arith.addi", flags("overflowFlags", "nsw"), 100, 30), None);
        assert_eq!(run("arith.addi", flags("overflowFlags", "nuw"), 100, 30), Some(-126));
        assert_eq!(run("arith.floordivsi", none, -7, 2), Some(-4));
        assert_eq!(run("arith.ceildivsi", none, -7, -2), Some(4));
        assert_eq!(run("arith.divui", none, -1, 2), Some(127));
        assert_eq!(run("arith.divsi", none, -128, -1), None);
        assert_eq!(run("arith.remsi", none, -128, -1), None);
        assert_eq!(run("arith.shli", none, 1, 8), None);
        assert_eq!(run("stablehlo.divide", none, 1, 0), None);
    }

    #[test]
    fn index_folds_where_both_widths_agree() {
        let index = |value| Attr::int(value, Type::index());
        let run = |name, a, b| folded(name, Dict::default(), &[index(a), index(b)], Type::index());
        assert_eq!(run("arith.muli", 1 << 20, 1 << 20), Some(index(1 << 40)));
        assert_eq!(run("arith.divui", 1 << 40, 1 << 20), None);
        assert_eq!(run("arith.shli", 1, 40), None);
    }

    #[test]
    fn floats_fold_when_the_bits_are_certain() {
        let (f32, number) = (Type::float(FloatKind::F32), |x| Attr::float(x, FloatKind::F32));
        let run = |name, props, a, b| folded(name, props, &[number(a), number(b)], f32);
        assert_eq!(run("arith.divf", Dict::default(), 1.0, 3.0), Some(number(1.0 / 3.0)));
        assert_eq!(run("arith.divf", Dict::default(), 0.0, 0.0), None);
        assert_eq!(run("math.powf", Dict::default(), 2.0, 0.3), None);
        assert_eq!(run("arith.maxnumf", Dict::default(), 0.0, -0.0), None);
        assert_eq!(run("arith.addf", flags("fastmath", "nsz"), 0.0, 1.0), Some(number(1.0)));
        assert_eq!(run("arith.subf", flags("fastmath", "nsz"), 1.0, 1.0), None);
        let downward = Dict::default().with("roundingmode", Attr::keyword("downward"));
        assert_eq!(run("arith.subf", downward, 1.0, 1e-30), Some(number(1f32.next_down().into())));
    }

    #[test]
    fn small_tensors_are_rearranged() {
        let tensor = |shape: &[i64], numbers: [i64; 4]| {
            let (sizes, data): (Vec<_>, _) =
                (shape.iter().map(|&size| size as usize).collect(), numbers.map(Scalar::Int));
            Datum::tensor(Type::int(8), &sizes, data.into()).to_attr(Type::tensor(shape, Type::int(8))).unwrap()
        };
        let (source, swap) = (tensor(&[2, 2], [1, 2, 3, 4]), Dict::default().with("permutation", Attr::ints([1, 0])));
        let run = |limit| fold(Name::new("stablehlo.transpose"), swap, &[source], &[source.ty().unwrap()], limit);
        assert_eq!(run(4).unwrap()[..], [tensor(&[2, 2], [1, 3, 2, 4])]);
        assert_eq!(run(3), None);
    }

    #[test]
    fn splats_fold_at_any_size() {
        let splat = |value, shape: &[i64]| Attr::splat(Attr::i64(value), Type::tensor(shape, Type::int(64))).unwrap();
        let huge = [1 << 20, 1 << 20];
        let run = |name, operands: &[Attr]| folded(name, Dict::default(), operands, splat(0, &huge).ty()?);
        assert_eq!(run("stablehlo.multiply", &[splat(2, &huge), splat(3, &huge)]), Some(splat(6, &huge)));
        assert_eq!(run("stablehlo.broadcast_in_dim", &[splat(2, &[])]), Some(splat(2, &huge)));
    }
}
