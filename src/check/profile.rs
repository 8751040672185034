//! What the text of a function says about how to test it.

use hashbrown::HashMap;
use itertools::Itertools;

use super::Subject;
use super::draw::undo_product;
use crate::eval::scope::{accessed_global, callee};
use crate::eval::{Datum, Scalar, has_flag, is_approximated};
use crate::ir::{FloatKind, Name, Op, Type, Value};

/// How far a result may be from the one that the interpreter computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Latitude {
    #[default]
    Exact,
    /// It depends on a function such as `exp`, whose last bits no standard fixes.
    LastBits,
    /// It depends on ops that fast-math flags allow to be rearranged.
    Real,
}

#[derive(Default)]
pub(super) struct Profile {
    /// The numbers in the first constants, and inputs that bring comparisons to a tie.
    pub constants: Vec<Scalar>,
    pub globals: Vec<Name>,
    pub results: Vec<Latitude>,
    /// The latitude of everything else that can be seen.
    pub overall: Latitude,
    /// The float format with the fewest significant bits.
    pub coarsest: Option<FloatKind>,
    pub uses_index: bool,
    pub uses_stablehlo: bool,
    /// Whether it uses functions that only stand for something.
    pub uses_stand_ins: bool,
    /// The ops, and the elements of their results.
    pub size: u64,
}

fn flagged(op: &Op, flag: &str) -> bool {
    has_flag(op.props(), "fastmath", flag)
}

/// What `op` allows by itself. `reassoc` and `contract` allow nothing unless a neighbour has them too.
fn latitude(op: &Op, producers: &HashMap<Value, &Op>, is_nested: bool) -> Latitude {
    let name = op.name().as_str();
    let neighbours = || op.operands().iter().filter_map(|operand| producers.get(operand));
    let is_carried = is_nested && op.operands().iter().any(|operand| !producers.contains_key(operand));
    let fuses =
        |producer: &&Op| flagged(producer, "contract") && !matches!(&*producer.name(), "arith.addf" | "arith.subf");
    let is_free = flagged(op, "reassoc") && (is_carried || neighbours().any(|producer| flagged(producer, "reassoc")))
        || flagged(op, "contract") && name != "arith.mulf" && neighbours().any(fuses)
        || name == "math.fma" && (flagged(op, "contract") || flagged(op, "reassoc"))
        || name == "arith.divf" && flagged(op, "arcp")
        || (is_approximated(name) || name == "math.sqrt") && (flagged(op, "afn") || flagged(op, "reassoc"))
        || matches!(name, "math.fpowi" | "linalg.softmax");
    match is_free {
        true => Latitude::Real,
        false if is_approximated(name) => Latitude::LastBits,
        false => Latitude::Exact,
    }
}

/// The input that makes a comparison with a constant come out equal, found by undoing the ops before it.
fn tipping_point(op: &Op, producers: &HashMap<Value, &Op>) -> Option<i64> {
    const MOST_UNDONE: usize = 8;
    let constant = |value: &Value| producers.get(value)?.get("value")?.splat_value()?.as_i64();
    let split = |op: &Op| match op.operands() {
        [only] => Some((*only, 0, false)),
        [a, b] => constant(b).map(|known| (*a, known, false)).or_else(|| Some((*b, constant(a)?, true))),
        _ => None,
    };
    let compares = matches!(op.name().as_str(), "arith.cmpi" | "stablehlo.compare");
    let (mut value, mut wanted, _) = split(op).filter(|_| compares)?;
    for _ in 0..MOST_UNDONE {
        let Some((producer, (input, known, is_first))) = producers.get(&value).and_then(|op| Some((op, split(op)?)))
        else {
            break;
        };
        value = input;
        wanted = match producer.name().rsplit('.').next()? {
            "addi" | "add" => wanted.wrapping_sub(known),
            "subi" | "subtract" if is_first => known.wrapping_sub(wanted),
            "subi" | "subtract" => wanted.wrapping_add(known),
            "xori" | "xor" => wanted ^ known,
            "muli" | "multiply" => undo_product(wanted, known),
            "divsi" | "divui" | "divide" => wanted.wrapping_mul(known),
            "shli" => wanted.wrapping_shr(known as u32),
            "shrsi" | "shrui" => wanted.wrapping_shl(known as u32),
            _ => wanted,
        };
    }
    Some(wanted)
}

impl Profile {
    pub fn new(subject: Subject) -> Self {
        let (mut profile, mut producers, mut own) = (Self::default(), HashMap::new(), HashMap::new());
        for (position, function) in subject.scope.reachable(subject.function).into_iter().enumerate() {
            function.blocks().flat_map(|block| &block.args).for_each(|arg| profile.note_type(arg.ty));
            let is_straight = position == 0 && function.blocks().count() == 1;
            for outer in function.children() {
                let mut level = Latitude::Exact;
                outer.walk(&mut |op| {
                    profile.note(op, subject);
                    profile.constants.extend(tipping_point(op, &producers).map(Scalar::Int));
                    level = level.max(latitude(op, &producers, !is_straight || !std::ptr::eq(op, outer)));
                    producers.extend(op.results().iter().map(|&result| (result, op)));
                });
                profile.overall = profile.overall.max(level);
                own.insert(std::ptr::from_ref(outer), level);
            }
        }
        profile.globals = profile.globals.iter().copied().unique().collect();
        if profile.overall > Latitude::Exact && subject.function.blocks().count() == 1 {
            let mut levels: HashMap<Value, Latitude> = HashMap::new();
            let of = |levels: &HashMap<_, _>, value: &Value| levels.get(value).copied().unwrap_or_default();
            for outer in subject.function.children() {
                let mut level = own[&std::ptr::from_ref(outer)];
                outer.walk(&mut |op| {
                    let hidden = callee(op).or(accessed_global(op)).map(|_| profile.overall);
                    level = op.operands().iter().map(|used| of(&levels, used)).chain(hidden).fold(level, Latitude::max);
                });
                levels.extend(outer.results().iter().map(|&result| (result, level)));
            }
            let returned = subject.function.children().last().map_or(&[][..], Op::operands);
            profile.results = returned.iter().map(|value| of(&levels, value)).collect();
        }
        profile
    }

    pub fn latitude(&self, result: usize) -> Latitude {
        self.results.get(result).copied().unwrap_or(self.overall)
    }

    fn note_type(&mut self, ty: Type) {
        self.uses_index |= ty.element() == Type::index();
        let kinds = self.coarsest.into_iter().chain(ty.element().float_kind());
        self.coarsest = kinds.min_by_key(|&kind| crate::eval::rounding::precision(kind));
    }

    fn note(&mut self, op: &Op, subject: Subject) {
        const MOST_CONSTANTS: usize = 256;
        const MOST_ELEMENTS: u64 = 16;
        let name = op.name().as_str();
        self.uses_stablehlo |= name.starts_with("stablehlo.");
        self.uses_stand_ins |= !op.is_described()
            || matches!(name, "flow.dispatch" | "hal.interface.load.constant" | "iree.placeholder")
            || callee(op)
                .is_some_and(|name| subject.scope.function(&name).is_none_or(|callee| callee.body().is_none()));
        self.globals.extend(accessed_global(op));
        for result in op.results() {
            self.note_type(result.ty);
            self.size = self.size.saturating_add(result.ty.element_count().unwrap_or(MOST_ELEMENTS));
        }
        if self.constants.len() < MOST_CONSTANTS {
            let short = |value: &crate::ir::Attr| {
                value.ty().and_then(Type::element_count).is_some_and(|count| count <= MOST_ELEMENTS)
            };
            let value = op.get("value").and_then(|value| value.splat_value().or(Some(value).filter(short)));
            let cases = op.get("cases").and_then(|cases| cases.as_array()).unwrap_or_default().iter().copied();
            for constant in value.into_iter().chain(cases).filter_map(|value| Datum::from_attr(value, 64)) {
                self.constants.extend_from_slice(constant.elements());
            }
        }
    }
}
