//! Making functions return at their sites.
//!
//! A public function, or one that nothing calls, returns tensors as buffer views. Any other returns them as they are,
//! followed by their dynamic dimensions, for its caller to pass on.

use hashbrown::HashMap;
use itertools::Itertools;

use super::dims;
use super::site::Site;
use crate::dialect::Dialects;
use crate::ir::{Attr, Block, Dict, Module, Name, Op, Side, Type, Value};
use crate::pass::builder::{BUFFER_VIEW, Builder, Crossing, FENCE};
use crate::pass::wrap_entry_points::{COARSE_FENCES, MODEL, REFLECTION};

/// What a function that stops now returns.
struct Returned {
    types: Vec<Type>,
    /// How many of the last are dynamic dimensions.
    dim_count: usize,
}

pub(super) fn insert(module: &mut Module, dialects: &Dialects, sites: Vec<Site>) {
    let mut returned = HashMap::new();
    for site in sites {
        let function = &mut module.ops_mut()[site.function];
        let own = stop_function(function, &site, dialects, &returned);
        returned.extend(function.symbol().map(|name| (name, own)));
    }
}

fn stop_function(function: &mut Op, site: &Site, dialects: &Dialects, returned: &HashMap<Name, Returned>) -> Returned {
    // Where IREE can break, the rest of the function stays as it does there. Elsewhere it may no longer be valid.
    let keeps_rest = site.blocks.len() == 1
        && site.path.len() == 1
        && !site.is_called
        && !site.calls_stopping
        && !is_async(function);
    let exports = function.is_public() || !site.is_called;
    let blocks = &mut function.regions_mut()[0].blocks;
    let fence_arguments = blocks[0].args.iter().copied().filter(|argument| argument.ty == *FENCE).collect_vec();
    let (last_block, position, dropped) = if keeps_rest {
        let position = site.path[0];
        if blocks[0].ops.len() > position + 1 {
            blocks[0].ops.pop();
        }
        (0, position, Vec::new())
    } else {
        cut(blocks, site)
    };

    let stop = &mut blocks[last_block].ops[position];
    let (mut values, known_dims) = match stop.local_callee().and_then(|callee| returned.get(&callee)) {
        Some(callee) => {
            let results = callee.types.iter().map(|&ty| Value::new(ty)).collect_vec();
            stop.set_results(&results);
            stop.set_props(stop.props().without("tied_operands").without("res_attrs"));
            let (values, dims) = results.split_at(results.len() - callee.dim_count);
            (values.to_vec(), dims::dealt(values, dims))
        }
        None => (stop.results().to_vec(), dims::of_results(stop, dialects)),
    };
    let stop = stop.clone();
    let mut builder = Builder::new(&stop, &[]);
    known_dims.iter().for_each(|(tensor, dims)| builder.know_dims(*tensor, dims));

    // An asynchronous callee's results are ready only once its fence is reached.
    let is_awaited = |fence| dropped.iter().any(|op| op.name() == "hal.fence.await" && op.operands().contains(&fence));
    if let Some(fence) = signalled_fence(&stop).filter(|&fence| !fence_arguments.contains(&fence) || is_awaited(fence))
    {
        builder.wait_for(fence);
    }
    let (owed, paid) = (signalled_fences(&dropped), signalled_fences(blocks.iter().flat_map(|block| &block.ops)));
    for fence in fence_arguments.into_iter().filter(|fence| owed.contains(fence) && !paid.contains(fence)) {
        builder.signal(fence, &mut values);
    }

    let mut dims = Vec::new();
    for tensor in values.iter_mut().filter(|value| value.ty.is_tensor()) {
        if exports {
            *tensor = builder.export(*tensor, *BUFFER_VIEW, Crossing::default());
        } else {
            dims.extend(builder.dims(*tensor));
        }
    }
    values.extend(&dims);
    let types = values.iter().map(|value| value.ty).collect_vec();
    blocks[last_block].ops.extend(builder.finish(site.flavor, &values).ops);

    let disagrees =
        |op: &Op| op.name() == site.flavor.return_op && !op.operands().iter().map(|value| &value.ty).eq(&types);
    if keeps_rest && blocks.iter().filter_map(|block| block.ops.last()).any(disagrees) {
        blocks.truncate(1);
    }
    let before = function.without_regions();
    function.set_prop("tied_operands", None);
    function.set_signature(before.function_signature().0, &types, |side, index| {
        if keeps_rest || side == Side::Arguments { before.port_attrs(side, index) } else { Dict::default() }
    });
    Returned { types, dim_count: dims.len() }
}

fn is_async(function: &Op) -> bool {
    let reflected = || function.get(REFLECTION)?.as_dict()?.get(MODEL);
    function.get(MODEL).or_else(reflected).and_then(Attr::as_str) == Some(COARSE_FENCES)
        && function.function_signature().0.contains(&FENCE)
}

/// Removes what would run after the site, and puts the first iteration of each loop around it in the loop's place.
/// Returns the new positions of the site's block and of its op, and the removed ops.
fn cut(blocks: &mut Vec<Block>, site: &Site) -> (usize, usize, Vec<Op>) {
    let (mut dropped, mut last_block) = (Vec::new(), 0);
    let kept: hashbrown::HashSet<_> = site.blocks.iter().collect();
    for (position, block) in std::mem::take(blocks).into_iter().enumerate() {
        if site.blocks.last() == Some(&position) {
            last_block = blocks.len();
        }
        if kept.contains(&position) { blocks.push(block) } else { dropped.extend(block.ops) }
    }
    let (ops, mut position) = (&mut blocks[last_block].ops, site.path[0]);
    for &inner in &site.path[1..] {
        dropped.extend(ops.drain(position + 1..));
        let for_loop = ops.remove(position);
        let body = &for_loop.regions()[0].blocks[0];
        let first_values = for_loop.operands()[..1].iter().chain(&for_loop.operands()[3..]);
        let mut mapping = body.args.iter().copied().zip(first_values.copied()).collect();
        ops.extend(body.ops.iter().map(|op| op.duplicate(&mut mapping)));
        position += inner;
    }
    let is_own_trace = |op: &Op| {
        op.is("flow.tensor.trace")
            && op.props().get("key").and_then(Attr::as_str).is_some_and(|key| key.ends_with(" outputs"))
    };
    let traces =
        ops[position + 1..].iter().take_while(|op| super::is_dispatch(&ops[position]) && is_own_trace(op)).count();
    dropped.extend(ops.drain(position + 1 + traces..));
    (last_block, position, dropped)
}

/// The fence that `op` signals. Calls and queue operations take a fence to wait for, and then one to signal.
fn signalled_fence(op: &Op) -> Option<Value> {
    let fences = op.operands().iter().copied().filter(|value| value.ty == *FENCE).collect_vec();
    match (op.name().as_str(), &fences[..]) {
        ("hal.tensor.barrier" | "hal.fence.signal", &[fence]) => Some(fence),
        (name, &[_, .., fence]) if op.local_callee().is_some() || name.starts_with("hal.device.queue.") => Some(fence),
        _ => None,
    }
}

fn signalled_fences<'a>(ops: impl IntoIterator<Item = &'a Op>) -> Vec<Value> {
    let mut fences = Vec::new();
    ops.into_iter().for_each(|outer| outer.walk(&mut |op| fences.extend(signalled_fence(op))));
    fences
}
