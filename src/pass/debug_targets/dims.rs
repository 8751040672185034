//! The dynamic dimensions that flow and hal ops state for their tensors.
//!
//! Descriptions name them by convention: those of the operands `x` are in `x_dims`, or else in `dims`.

use crate::dialect::Dialects;
use crate::ir::{Op, Value};

/// Tensors with their dynamic dimensions. Those that have none are left out.
pub(super) type Stated = Vec<(Value, Vec<Value>)>;

fn groups<'a>(op: &'a Op, dialects: &Dialects) -> Vec<(&'static str, &'a [Value])> {
    let def = dialects.describe(op).filter(|_| op.name().starts_with("flow.") || op.name().starts_with("hal.tensor."));
    let Some((def, ranges)) = def.and_then(|def| Some((def, def.operand_ranges(op.operands().len(), op.props())?)))
    else {
        return Vec::new();
    };
    def.operands.iter().zip(ranges).map(|(group, range)| (group.name.as_str(), &op.operands()[range])).collect()
}

fn is_dynamic(value: &Value) -> bool {
    value.ty.dynamic_dims().next().is_some()
}

/// Deals `dims` out to `values`, in order.
pub(super) fn dealt(values: &[Value], mut dims: &[Value]) -> Stated {
    let dynamic = values.iter().filter(|value| is_dynamic(value));
    dynamic.map_while(|&value| Some((value, dims.split_off(..value.ty.dynamic_dims().count())?.to_vec()))).collect()
}

pub(super) fn of_operands(op: &Op, dialects: &Dialects) -> Stated {
    if !op.operands().iter().any(is_dynamic) {
        return Vec::new();
    }
    let groups = groups(op, dialects);
    let stated = groups.iter().filter_map(|(name, values)| {
        let is_own = |dims: &str| dims == "dims" || dims.strip_suffix("_dims") == Some(name.trim_end_matches('s'));
        Some(dealt(values, groups.iter().find(|(dims, _)| is_own(dims))?.1))
    });
    stated.flatten().collect()
}

pub(super) fn of_results(op: &Op, dialects: &Dialects) -> Stated {
    if !op.results().iter().any(is_dynamic) {
        return Vec::new();
    }
    let groups = groups(op, dialects);
    let mut names = ["result_dims", "dims", "target_dims", "source_dims"].into_iter();
    let dims = names.find_map(|wanted| groups.iter().find(|(name, _)| *name == wanted));
    dims.map_or(Vec::new(), |(_, dims)| dealt(op.results(), dims))
}

/// The operand whose storage, and so whose shape, a result takes over.
pub(super) fn tied_operand(op: &Op, result: usize) -> Option<Value> {
    let index = match op.name().as_str() {
        _ if !op.is_described() => return None,
        "hal.tensor.barrier" => result,
        "util.call" => op.props().get("tied_operands")?.as_array()?.get(result)?.as_i64()?.try_into().ok()?,
        name if name.starts_with("linalg.") => (op.operands().len() + result).checked_sub(op.results().len())?,
        _ => return None,
    };
    op.operands().get(index).copied().filter(|operand| operand.ty == op.results()[result].ty)
}
