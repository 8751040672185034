//! The wrapper through which other modules call a function.

use std::fmt;

use itertools::Itertools;

use super::spelling::as_iree_prints;
use super::{Abi, COARSE_FENCES, MODEL, OUTPUT, REFLECTION, STUB, TRANSIENTS, crossing, is_set};
use crate::ir::{Attr, AttrKind, Block, Dict, Module, Op, Side, Type, Value};
use crate::pass::builder::{BUFFER_VIEW, Builder, Crossing, is_buffer_like};
use crate::source::Result;

const NAME: &str = "iree.abi.name";
const DECLARATION: &str = "iree.abi.declaration";

/// Makes `function` private, and returns the public wrapper that takes its name.
pub(super) fn wrap(function: &mut Op, abi: Abi, module: &Module) -> Result<Op> {
    let (inputs, results) = abi.outer_signature(function);
    let storage = Storage::of(function).map_err(|message| module.error(function, message))?;
    let mut wrapper = abi.flavor.function(abi.outer_name, true, body(function, abi, &inputs, &storage));
    super::set_signature_like(&mut wrapper, function, &inputs, &results);
    wrapper.set_attrs(Dict::from_iter([(STUB, Attr::unit()), (REFLECTION, reflection(function, abi).into())]));

    let (inputs, results) = function.function_signature();
    super::retire(function, inputs, results);
    super::set_convention(function, abi.is_async);
    function.set_attr(REFLECTION, None);
    function.set_prop("sym_name", Attr::string(&abi.inner_name));
    function.set_prop("sym_visibility", Attr::string("private"));
    Ok(wrapper.located_at(function))
}

/// The positions of the arguments that are buffers for the function to use.
struct Storage {
    /// For each result.
    outputs: Vec<Option<usize>>,
    transients: Option<usize>,
}

impl Storage {
    fn of(function: &Op) -> Result<Self, String> {
        let (inputs, results) = function.function_signature();
        let mut storage = Self { outputs: vec![None; results.len()], transients: None };
        for (index, &ty) in inputs.iter().enumerate() {
            let attrs = function.port_attrs(Side::Arguments, index);
            let (output, is_transient) = (attrs.get(OUTPUT), is_set(attrs, TRANSIENTS));
            if (output.is_some() || is_transient) && !is_buffer_like(ty) && !ty.is_tensor() {
                let key = if is_transient { TRANSIENTS } else { OUTPUT };
                return Err(format!(
                    "storage argument {index} has an invalid type {ty}; `{key}` needs a !hal.buffer or a !hal.buffer_view"
                ));
            }
            if is_transient && storage.transients.replace(index).is_some() {
                return Err(format!("only one argument may have the `{TRANSIENTS}` attribute"));
            }
            let Some(output) = output else { continue };
            let start = format!("the `{OUTPUT}` of argument {index} is {}", output.literal());
            match output.as_i64().and_then(|result| usize::try_from(result).ok()).filter(|&at| at < results.len()) {
                Some(result) if results[result].is_tensor() => storage.outputs[result] = Some(index),
                Some(_) => return Err(format!("{start}, but that result is not a tensor")),
                None => {
                    return Err(format!("{start}, which is out of range: the number of results is {}", results.len()));
                }
            }
        }
        Ok(storage)
    }
}

fn body(function: &Op, abi: Abi, outer_inputs: &[Type], storage: &Storage) -> Block {
    let mut builder = Builder::new(function, outer_inputs);
    let (outer, inputs) = (builder.block.args.clone(), function.function_signature().0);
    let (wait, signal) = (outer.get(inputs.len()).copied(), outer.get(inputs.len() + 1).copied());
    let named =
        |side, index| Crossing { name: Some(port_name(function, side, index)), ..crossing(function, side, index) };

    let mut arguments = outer[..inputs.len()].to_vec();
    for (index, &ty) in inputs.iter().enumerate().filter(|(_, ty)| ty.is_tensor()) {
        arguments[index] = builder.import(outer[index], ty, wait, named(Side::Arguments, index));
    }
    let mut results = builder.call(abi.flavor, abi.inner_name, function, &arguments);
    let tensors = results.iter().positions(|result| result.ty.is_tensor()).collect_vec();

    let mut bind = |index: usize, make: &dyn Fn(Value, &[Value]) -> Op| {
        let dims = builder.dims(results[index]);
        let op = make(results[index], &dims).with_prop("affinity", crossing(function, Side::Results, index).affinity);
        results[index] = builder.value(op);
        builder.know_dims(results[index], &dims);
    };
    for (index, buffer) in tensors.iter().filter_map(|&index| Some((index, outer[storage.outputs[index]?]))) {
        bind(index, &|tensor, dims| {
            Op::grouped("hal.tensor.alias", &[&[tensor], dims, &[buffer], wait.as_slice()], &[tensor.ty])
        });
    }
    for (&index, buffer) in tensors.iter().cartesian_product(storage.transients) {
        bind(index, &|tensor, dims| {
            Op::new("hal.tensor.transients", &[&[tensor], dims, &[outer[buffer]]].concat(), &[tensor.ty])
        });
    }
    if let Some(fence) = signal {
        builder.signal(fence, &mut results);
    }
    for index in tensors {
        results[index] = builder.export(results[index], *BUFFER_VIEW, named(Side::Results, index));
    }
    builder.finish(abi.flavor, &results)
}

fn port_name(function: &Op, side: Side, index: usize) -> Attr {
    let given = function.port_attrs(side, index).get(NAME).filter(|name| matches!(name.kind(), AttrKind::String(_)));
    given.unwrap_or_else(|| {
        Attr::string(&format!("{}{index}", if side == Side::Arguments { "input" } else { "output" }))
    })
}

/// What the runtime can tell a caller about the function.
fn reflection(function: &Op, abi: Abi) -> Dict {
    let given = function.get(REFLECTION).and_then(Attr::as_dict).unwrap_or_default();
    let declared = function.get(DECLARATION).or(given.get(DECLARATION));
    let added = [
        ("iree.abi", function.get("iree.abi")),
        (MODEL, abi.is_async.then(|| Attr::string(COARSE_FENCES))),
        (DECLARATION, Some(declared.unwrap_or_else(|| Attr::string(&declaration(function, abi))))),
    ];
    let added = added.into_iter().filter_map(|(key, value)| Some((key.into(), value?)));
    given.entries().iter().copied().chain(added).collect()
}

/// `sync func @f(%input0: tensor<4xf32>) -> (%output0: tensor<4xf32>)`.
fn declaration(function: &Op, abi: Abi) -> String {
    let ports = |side, types: &'static [Type]| {
        types.iter().enumerate().map(move |(index, ty)| {
            fmt::from_fn(move |f| {
                let ty = as_iree_prints(ty.to_string());
                write!(f, "%{}: {ty}", port_name(function, side, index).as_str().unwrap_or_default())?;
                let attrs = function.port_attrs(side, index).updated(NAME, None);
                let entries = attrs.entries().iter().format_with(", ", |(key, value), emit| {
                    emit(&format_args!("{key} = {}", as_iree_prints(value.to_string())))
                });
                if attrs.is_empty() { Ok(()) } else { write!(f, " {{{entries}}}") }
            })
        })
    };
    let (inputs, results) = function.function_signature();
    format!(
        "{} func @{}({}) -> ({})",
        if abi.is_async { "async" } else { "sync" },
        abi.outer_name,
        ports(Side::Arguments, inputs).format(", "),
        ports(Side::Results, results).format(", ")
    )
}
