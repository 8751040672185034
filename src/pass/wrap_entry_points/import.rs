//! The wrapper through which a module calls a function of another.

use super::{AFFINITY, Abi, STUB, crossing};
use crate::ir::{Attr, AttrKind, Op, Side, Type, Value};
use crate::pass::builder::{BUFFER_VIEW, Builder, FENCE};

/// Gives `import` the native ABI, and returns a private wrapper with its old signature.
pub(super) fn wrap(import: &mut Op, abi: Abi) -> Op {
    let original = import.clone();
    let (inputs, results) = original.function_signature();
    let (outer_inputs, outer_results) = abi.outer_signature(&original);
    super::retire(import, &outer_inputs, &outer_results);
    import.set_attr(STUB, Attr::unit());

    let mut builder = Builder::new(&original, inputs);
    let mut arguments = builder.block.args.clone();
    let returns_tensors = results.iter().any(|ty| ty.is_tensor());
    // With no tensor to carry the fence to later work, only the host can wait for the import's effects.
    let must_wait = abi.is_async && !returns_tensors && original.get("nosideeffects").is_none();
    let mut fences = Vec::new();
    if abi.is_async {
        let device = device(&mut builder, original.get(AFFINITY));
        let takes_tensors = inputs.iter().any(|ty| ty.is_tensor());
        let wait = fence(&mut builder, takes_tensors.then_some(device));
        if takes_tensors {
            builder.signal(wait, &mut arguments);
        }
        fences = vec![wait, fence(&mut builder, (returns_tensors || must_wait).then_some(device))];
    }
    for (index, argument) in arguments.iter_mut().enumerate().filter(|(_, argument)| argument.ty.is_tensor()) {
        *argument = builder.export(*argument, *BUFFER_VIEW, crossing(&original, Side::Arguments, index));
    }
    arguments.extend(&fences);
    let (mut values, signal) = (builder.call(abi.flavor, abi.outer_name, import, &arguments), fences.pop());
    if let Some(signal) = signal.filter(|_| must_wait) {
        builder.wait_for(signal);
    }
    for (index, &ty) in results.iter().enumerate().filter(|(_, ty)| ty.is_tensor()) {
        values[index] = builder.import(values[index], ty, signal, crossing(&original, Side::Results, index));
    }

    let mut wrapper = abi.flavor.function(abi.inner_name, false, builder.finish(abi.flavor, &values));
    super::set_signature_like(&mut wrapper, &original, inputs, results);
    super::set_convention(&mut wrapper, abi.is_async && !must_wait);
    wrapper.with_prop("tied_operands", original.props().get("tied_operands")).located_at(&original)
}

/// The device that `affinity` names, or else the first.
fn device(builder: &mut Builder, affinity: Option<Attr>) -> Value {
    let ty = Type::other("!hal.device");
    let names_device =
        |attr: &Attr| matches!(attr.kind(), AttrKind::Other(text, _) if text.starts_with("#hal.device.affinity<"));
    let op = match affinity.filter(names_device) {
        Some(affinity) => Op::new("hal.device.resolve", &[], &[ty]).with_prop("affinity", affinity),
        None => Op::new("hal.devices.get", &[builder.index(0)], &[ty]),
    };
    builder.value(op)
}

/// A new fence on `device`, or with none the fence that is always reached.
fn fence(builder: &mut Builder, device: Option<Value>) -> Value {
    builder.value(Op::new(
        if device.is_some() { "hal.fence.create" } else { "util.null" },
        device.as_slice(),
        &[*FENCE],
    ))
}
