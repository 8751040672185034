//! Moves the constants that are not splats, and all parameters, into pinned globals.
//!
//! ```mlir
//! util.func @f() {
//!   %w = arith.constant dense<[1, 2]> : tensor<2xi32>
//! ```
//! becomes
//! ```mlir
//! util.global private @__constant_tensor_2xi32 <inlining_policy = #util.inline.never> = dense<[1, 2]> : tensor<2xi32>
//! util.func @f() {
//!   %w = util.global.load immutable @__constant_tensor_2xi32 : tensor<2xi32>
//! ```

use hashbrown::HashMap;
use itertools::Itertools;

use super::builder::pinned_global;
use super::{Context, Pass, PassInfo, symbols};
use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, AttrKind, Claimed, Dict, Module, Name, Op, Payload, SymbolNames, Type};
use crate::source::{Result, Source};
use crate::syntax::Cursor;

pub(super) const INFO: PassInfo = PassInfo {
    name: "iree-flow-outline-constants",
    aliases: &[],
    help: "Move parameters and constants that are not splats into globals that are never inlined",
    options: &[],
    per_function: false,
    build: |_, _| Ok(Box::new(OutlineConstants)),
};

const PARAMETER: &str = "#flow.parameter.named<";
/// The attributes that IREE carries along when it hoists an op.
const HOISTABLE: [&str; 2] = ["#hal.device.affinity<", "#hal.device.optimal<"];
/// How the names end of the functions that no dialect file describes.
const CALLABLE_ENDINGS: [&str; 4] = [".func", ".initializer", ".subgraph", ".named_sequence"];

struct OutlineConstants;

impl Pass for OutlineConstants {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let (dialects, inherited) = (context.dialects, hoistable(module.top(), Dict::default()));
        let (mut names, ops) = (SymbolNames::new(module.ops()), module.ops_mut());
        let find_all = |ops: &mut [Op]| ops.iter_mut().map(|op| wanted_names(op, dialects)).collect_vec();
        let wanted = symbols::map_shares(ops, find_all).into_iter().flatten().collect_vec();
        let count = wanted.iter().map(Vec::len).sum();
        names.reserve(count);
        // Names are numbered in the order of the text, so only this step cannot be shared between threads.
        let claimed = wanted.into_iter().map(|wanted| wanted.into_iter().map(|name| names.claim(name)).collect_vec());
        let claimed = claimed.collect_vec();
        symbols::make_room(ops, claimed.iter().map(Vec::len).enumerate());
        let mut rest = &mut ops[..];
        let tasks =
            claimed.iter().filter_map(|names| Some((rest.split_off_mut(..=names.len())?.split_last_mut()?, names)));
        symbols::map_shares(&mut tasks.collect_vec(), |tasks| {
            for ((function, globals), names) in tasks {
                outline(function, globals, names, inherited, dialects);
            }
        });
        context.record(format_args!("{}: {count} constants outlined", INFO.name));
        Ok(())
    }
}

/// For each constant to outline in `function`, the name that its global has unless that is taken.
fn wanted_names(function: &Op, dialects: &Dialects) -> Vec<Name> {
    let (mut names, mut by_type) = (Vec::new(), HashMap::new());
    if is_callable(function, dialects) {
        symbols::walk_scope(function, dialects, &mut |op| {
            let Some(value) = outlined_value(op) else { return };
            let ty = op.results()[0].ty;
            names.push(match parameter_name(value) {
                Some(parameter) => global_name(&parameter, ty),
                None => *by_type.entry(ty).or_insert_with(|| global_name(b"__constant", ty)),
            });
        });
    }
    names
}

/// Turns the constants in `function` into loads of `globals`, which it makes with these `names`.
fn outline(function: &mut Op, globals: &mut [Op], names: &[Claimed], inherited: Dict, dialects: &Dialects) {
    if names.is_empty() {
        return;
    }
    let ([load, target], immutable) =
        (["util.global.load", "global"].map(Name::new), ("is_immutable".into(), Attr::unit()));
    let mut places = globals.iter_mut().zip(names);
    symbols::walk_scope_mut(function, dialects, inherited, &mut |op, inherited| {
        let inherited = hoistable(op, inherited);
        if let Some(value) = outlined_value(op)
            && let Some((global, name)) = places.next()
        {
            let name = name.name();
            *global = pinned_global(name, op.results()[0].ty, Some(value)).located_at(op);
            global.set_attrs(inherited);
            let props = Dict::from_iter([(target, Attr::symbol(name)), immutable]);
            op.replace_with(Op { props, ..Op::new(load, &[], &[]) });
        }
        inherited
    });
}

fn outlined_value(op: &Op) -> Option<Attr> {
    let is_constant = op.operands().is_empty() && (op.is("arith.constant") || op.is("flow.tensor.constant"));
    is_constant.then(|| op.props().get("value"))?.filter(|&value| is_outlined(value))
}

fn is_callable(op: &Op, dialects: &Dialects) -> bool {
    dialects.traits(op).intersects(Traits::FUNCTION | Traits::INITIALIZER)
        || !op.is_described() && CALLABLE_ENDINGS.iter().any(|ending| op.name().ends_with(ending))
}

fn spelling(attr: Attr) -> &'static str {
    if let AttrKind::Other(text, _) = attr.kind() { text } else { "" }
}

/// The hoistable annotations of `op`, and those `inherited` from the ops around it that it does not override.
fn hoistable(op: &Op, inherited: Dict) -> Dict {
    let is_hoistable = |(key, value): &&(Name, Attr)| {
        key.contains('.') && HOISTABLE.iter().any(|start| spelling(*value).starts_with(start))
    };
    op.attrs().entries().iter().filter(is_hoistable).fold(inherited, |all, (key, value)| all.with(key, *value))
}

fn is_outlined(value: Attr) -> bool {
    let count = value.ty().and_then(Type::element_count);
    match value.kind() {
        AttrKind::Other(text, _) if text.starts_with(PARAMETER) => true,
        _ if count == Some(1) => false,
        AttrKind::Dense(Payload::Resource(..), _) => true,
        AttrKind::Dense(Payload::Hex(digits), ty) => !is_hex_splat(digits.text(), *ty),
        AttrKind::Dense(..) => count == Some(0) || value.elements().is_some_and(|elements| !elements.is_splat()),
        AttrKind::Other(text, _) => match text.strip_prefix("dense<").and_then(|rest| rest.strip_suffix('>')) {
            Some(list) => list.is_empty() || list.starts_with('[') && (count == Some(0) || !is_listed_splat(list)),
            None => text.starts_with("sparse<"),
        },
        _ => false,
    }
}

/// Whether digits that the reader left undecoded give one element, or the same one many times.
fn is_hex_splat(digits: &str, ty: Type) -> bool {
    let count = ty.element_count().and_then(|count| usize::try_from(count).ok()).unwrap_or(1).max(1);
    match digits.len() / count {
        size if size >= 2 && size % 2 == 0 && size * count == digits.len() => {
            digits.as_bytes().chunks(size).all_equal()
        }
        _ if ty.element().width() == Some(1) => digits.bytes().all_equal(),
        _ => true,
    }
}

/// Whether a list of elements that eqopt does not compute with repeats one.
fn is_listed_splat(list: &str) -> bool {
    let parts = if list.contains('(') { 2 } else { 1 };
    let items = list.split(',').map(|item| item.trim_matches(['[', ']', '(', ')', ' ']));
    let values = items.map(|item| item.parse::<f64>().map(f64::to_bits).map_err(|_| item)).collect_vec();
    values.chunks(parts).all_equal()
}

/// `__parameter_scope_key`, if `value` is a parameter.
fn parameter_name(value: Attr) -> Option<Vec<u8>> {
    let source = Source::new("", spelling(value).strip_prefix(PARAMETER)?).ok()?;
    let mut cursor = Cursor::new(&source, 0..source.text().len(), &[]);
    let mut parts = vec![b"__parameter".to_vec(), cursor.string().ok()?];
    if cursor.eat("::") {
        parts.retain(|part| !part.is_empty());
        parts.push(cursor.string().ok()?);
    }
    Some(parts.join(&b'_'))
}

fn global_name(stem: &[u8], ty: Type) -> Name {
    let bytes = stem.iter().copied().chain(format!("_{ty}").into_bytes());
    let name: String = bytes.map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect();
    Name::new(name.strip_suffix('_').unwrap_or(&name))
}
