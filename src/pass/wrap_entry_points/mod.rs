//! Gives the functions at the boundary of a module IREE's native ABI, in which tensors travel as buffer views.
//!
//! ```mlir
//! util.func public @f(%x: tensor<4xf32>) -> tensor<4xf32> { … }
//! ```
//! becomes
//! ```mlir
//! util.func public @f(%0: !hal.buffer_view) -> !hal.buffer_view attributes {iree.abi.stub, iree.reflection = …} {
//!   %1 = hal.tensor.import %0 "input0" : !hal.buffer_view -> tensor<4xf32>
//!   %2 = util.call @_f(%1) : (tensor<4xf32>) -> tensor<4xf32>
//!   %3 = hal.tensor.export %2 "output0" : tensor<4xf32> -> !hal.buffer_view
//!   util.return %3 : !hal.buffer_view
//! }
//! util.func private @_f(%x: tensor<4xf32>) -> tensor<4xf32> { … }
//! ```
//! A declaration is an import: it takes the ABI itself, and its callers go through a private wrapper.

mod export;
mod import;
mod spelling;

use hashbrown::HashMap;
use itertools::Itertools;

use super::builder::{BUFFER_VIEW, Crossing, FENCE, Flavor};
use super::{Context, OptionInfo, OptionKind, Pass, PassInfo, symbols};
use crate::ir::{Attr, AttrKind, Dict, Module, Name, Op, Side, SymbolNames, Type};
use crate::source::Result;

pub(super) const STUB: &str = "iree.abi.stub";
pub(super) const REFLECTION: &str = "iree.reflection";
pub(super) const MODEL: &str = "iree.abi.model";
pub(super) const COARSE_FENCES: &str = "coarse-fences";
const AFFINITY: &str = "iree.abi.affinity";
const ENCODING: &str = "iree.abi.encoding";
const OUTPUT: &str = "iree.abi.output";
const TRANSIENTS: &str = "iree.abi.transients";

pub(super) const INFO: PassInfo = PassInfo {
    name: "iree-abi-wrap-entry-points",
    aliases: &[],
    help: "Wrap public functions and imports in IREE's native ABI, over buffer views",
    options: &[OptionInfo {
        name: "invocation-model",
        kind: OptionKind::Choice(&["sync", COARSE_FENCES]),
        help: "whether calls take a wait and a signal fence [default: sync]",
    }],
    per_function: false,
    build: |options, _| {
        Ok(Box::new(WrapEntryPoints { is_async: options.text("invocation-model") == Some(COARSE_FENCES) }))
    },
};

struct WrapEntryPoints {
    /// For the functions that state no `iree.abi.model`.
    is_async: bool,
}

impl Pass for WrapEntryPoints {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let (mut names, mut renames) = (SymbolNames::new(module.ops()), HashMap::new());
        for op in module.ops() {
            let is_at_boundary = op.get(STUB).is_none() && (op.is_public() || op.body().is_none());
            if is_at_boundary
                && !awaits_torch_conversion(op)
                && Flavor::of_editable(op, module)?.is_some()
                && let Some(name) = op.symbol()
            {
                renames.insert(name, names.claim(Name::new(&format!("_{name}"))).name());
            }
        }
        context.record(format_args!("{}: {} functions wrapped", INFO.name, renames.len()));
        if renames.is_empty() {
            return Ok(());
        }
        symbols::rename_uses(module, context.dialects, &renames)?;
        let mut ops = std::mem::take(module.ops_mut());
        let wrap_all = |ops: &mut [Op]| ops.iter_mut().map(|op| self.wrap(op, &renames, module)).collect_vec();
        let wrappers = symbols::map_shares(&mut ops, wrap_all);
        let mut wrapped = Vec::with_capacity(ops.len() + renames.len());
        for (op, wrapper) in ops.into_iter().zip(wrappers.into_iter().flatten()) {
            match wrapper? {
                Some(wrapper) if op.body().is_some() => wrapped.extend([wrapper, op]),
                Some(wrapper) => wrapped.extend([op, wrapper]),
                None => wrapped.push(op),
            }
        }
        *module.ops_mut() = wrapped;
        Ok(())
    }
}

/// IREE's torch input conversion gives such a function its ABI, and fails on one that has been wrapped already.
fn awaits_torch_conversion(op: &Op) -> bool {
    let is_torch = |ty: &Type| ty.dialect() == Some("torch");
    op.is("func.func") && {
        let (inputs, results) = op.function_signature();
        inputs.iter().chain(results).any(is_torch)
    }
}

impl WrapEntryPoints {
    /// If `op` is one of the functions being renamed, changes it and returns its wrapper.
    fn wrap(&self, op: &mut Op, renames: &HashMap<Name, Name>, module: &Module) -> Result<Option<Op>> {
        let names = op.symbol().and_then(|name| renames.get_key_value(&name));
        let (Some(flavor), Some((&outer_name, &inner_name))) = (Flavor::of(op), names) else { return Ok(None) };
        let is_async = op.get(MODEL).and_then(Attr::as_str).map_or(self.is_async, |model| model == COARSE_FENCES);
        let abi = Abi { flavor, is_async, outer_name, inner_name };
        check_tensors(op, module)?;
        Ok(Some(if op.body().is_some() { export::wrap(op, abi, module)? } else { import::wrap(op, abi) }))
    }
}

/// How one function is wrapped.
#[derive(Clone, Copy)]
struct Abi {
    flavor: Flavor,
    /// A wait fence and a signal fence follow the arguments.
    is_async: bool,
    /// The name that other modules see.
    outer_name: Name,
    /// The name of the function over tensors.
    inner_name: Name,
}

impl Abi {
    /// The argument and result types that other modules see.
    fn outer_signature(self, function: &Op) -> (Vec<Type>, Vec<Type>) {
        let (inputs, results) = function.function_signature();
        let outer = |ty: &Type| if ty.is_tensor() { *BUFFER_VIEW } else { *ty };
        let fences = std::iter::repeat_n(*FENCE, if self.is_async { 2 } else { 0 });
        (inputs.iter().map(outer).chain(fences).collect(), results.iter().map(outer).collect())
    }
}

/// What the attributes of an argument or a result say about its tensor.
fn crossing(function: &Op, side: Side, index: usize) -> Crossing {
    let attrs = function.port_attrs(side, index);
    Crossing {
        name: None,
        encoding: attrs.get(ENCODING).and_then(Attr::as_type),
        affinity: attrs.get(AFFINITY).or_else(|| function.get(AFFINITY)),
        consume: is_set(attrs, "iree.abi.consume") || side == Side::Arguments && attrs.has(OUTPUT),
    }
}

fn is_set(attrs: Dict, key: &str) -> bool {
    attrs.get(key).is_some_and(|value| *value.kind() == AttrKind::Unit)
}

/// Checks that the dynamic dimensions of each tensor can be listed, and that any encoding has as many.
fn check_tensors(function: &Op, module: &Module) -> Result<()> {
    let (inputs, results) = function.function_signature();
    for (side, types) in [(Side::Arguments, inputs), (Side::Results, results)] {
        for (index, ty) in types.iter().enumerate().filter(|(_, ty)| ty.is_tensor()) {
            if ty.shape().is_none() {
                return Err(module.error(function, format!("{ty} has no rank, so it cannot travel as a buffer view")));
            }
            let encoding = crossing(function, side, index).encoding.filter(|encoding| encoding.shaped().is_some());
            if let Some(encoding) =
                encoding.filter(|encoding| encoding.dynamic_dims().count() != ty.dynamic_dims().count())
            {
                let message = format!("the `{ENCODING}` {encoding} must have as many dynamic dimensions as {ty}");
                return Err(module.error(function, message));
            }
        }
    }
    Ok(())
}

/// The attributes less those that only this pass reads.
fn stripped(attrs: Dict) -> Dict {
    attrs.filter(|key| ![AFFINITY, ENCODING, MODEL, OUTPUT, TRANSIENTS].contains(&key.as_str()))
}

/// Gives `function` a signature whose arguments and results have the other attributes of those of `model`.
fn set_signature_like(function: &mut Op, model: &Op, inputs: &[Type], results: &[Type]) {
    function.set_signature(inputs, results, |side, index| stripped(model.port_attrs(side, index)));
}

/// Gives a function that has been wrapped a signature, and removes what the wrapper has taken over.
fn retire(function: &mut Op, inputs: &[Type], results: &[Type]) {
    set_signature_like(function, &function.without_regions(), inputs, results);
    function.set_attr("stream.affinity", function.get(AFFINITY).or(function.get("stream.affinity")));
    function.set_attrs(stripped(function.attrs()));
}

fn set_convention(function: &mut Op, is_async: bool) {
    let convention = if is_async { "#hal.abi.convention<coarse_fences>" } else { "#hal.abi.convention<synchronous>" };
    function.set_attr("hal.abi.convention", Attr::other(convention));
}
