//! Which kernel each elementwise op of arith, math and StableHLO stands for.

use rustc_apfloat::Round;

use super::complex;
use super::elementwise::Kernel;
use super::float::{FloatKernel, FloatOp, library};
use super::integer::{IntKernel, IntOp, Relation};
use super::rounding::smallest_normal;
use super::signature::Signature;
use super::value::Sort;
use crate::ir::{FloatKind, Type};

/// The kernel for one result of an elementwise op.
pub(super) fn kernel(op: &Signature, result: usize) -> Option<Kernel> {
    let (dialect, name) = op.name.split_once('.')?;
    if op.operands.len() > 3 {
        return None;
    }
    match dialect {
        "arith" | "math" | "std" => arith(op, name, result),
        "stablehlo" | "mhlo" | "chlo" => stablehlo(op, name),
        _ => None,
    }
}

pub(super) fn arith(op: &Signature, name: &str, result: usize) -> Option<Kernel> {
    if name == "select" {
        return Some(Kernel::Select);
    }
    Some(match (name, op.operand_sort(0)?, op.result_sort(result)?) {
        ("bitcast", from, to) => bitcast(from, to)?,
        ("sitofp" | "uitofp", Sort::Int(width), Sort::Float(kind)) => {
            Kernel::IntToFloat { width, unsigned: name == "uitofp", nneg: op.props.has("nonNeg"), kind }
        }
        ("fptosi" | "fptoui", Sort::Float(_), Sort::Int(width)) => {
            Kernel::FloatToInt { width, unsigned: name == "fptoui", saturates: false }
        }
        ("extf" | "fpext" | "truncf" | "fptrunc" | "convertf", Sort::Float(_), Sort::Float(kind)) => {
            Kernel::Float(with_float_flags(op, FloatOp::Convert, kind)?)
        }
        ("fpowi", Sort::Float(kind), _) => {
            let Sort::Int(width) = op.operand_sort(1)? else { return None };
            Kernel::IntegerPower(with_float_flags(op, FloatOp::Library(libm::pow), kind)?, width)
        }
        (_, Sort::Float(kind), _) => Kernel::Float(with_float_flags(op, arith_float(op, name, result)?, kind)?),
        (_, Sort::Int(width), Sort::Int(to)) => {
            let (code, unsigned) = arith_int(op, name, result, to)?;
            Kernel::Int(IntKernel {
                nsw: op.flag("overflowFlags", "nsw"),
                nuw: op.flag("overflowFlags", "nuw"),
                exact: op.props.has("isExact"),
                nneg: op.props.has("nonNeg"),
                ..IntKernel::new(code, width, unsigned)
            })
        }
        _ => return None,
    })
}

pub(super) fn bitcast(from: Sort, to: Sort) -> Option<Kernel> {
    let width = |sort| match sort {
        Sort::Int(width) => Some(width),
        Sort::Float(kind) => Some(kind.width()),
        Sort::Complex(_) => None,
    };
    (width(from)? == width(to)?).then_some(if from == to { Kernel::Identity } else { Kernel::Bitcast(from, to) })
}

/// The op, and whether it reads its operands as unsigned.
fn arith_int(op: &Signature, name: &str, result: usize, to: u32) -> Option<(IntOp, bool)> {
    Some(match name {
        "addi" => (IntOp::Add, false),
        "subi" => (IntOp::Sub, false),
        "muli" => (IntOp::Mul, false),
        "divsi" | "divi_signed" => (IntOp::Div, false),
        "divui" | "divi_unsigned" => (IntOp::Div, true),
        "ceildivsi" => (IntOp::CeilDiv, false),
        "ceildivui" => (IntOp::CeilDiv, true),
        "floordivsi" => (IntOp::FloorDiv, false),
        "remsi" | "remi_signed" => (IntOp::Rem, false),
        "remui" | "remi_unsigned" => (IntOp::Rem, true),
        "andi" | "and" => (IntOp::And, false),
        "ori" | "or" => (IntOp::Or, false),
        "xori" | "xor" => (IntOp::Xor, false),
        "shli" | "shift_left" => (IntOp::Shl, false),
        "shrsi" | "shift_right_signed" => (IntOp::Shr, false),
        "shrui" | "shift_right_unsigned" => (IntOp::Shr, true),
        "maxsi" => (IntOp::Max, false),
        "maxui" => (IntOp::Max, true),
        "minsi" => (IntOp::Min, false),
        "minui" => (IntOp::Min, true),
        "addui_extended" => (*[IntOp::Add, IntOp::Carry].get(result)?, true),
        "subui_extended" => (*[IntOp::Sub, IntOp::Compare(Relation::new("lt", false)?)].get(result)?, true),
        "mulsi_extended" => (*[IntOp::Mul, IntOp::MulHigh].get(result)?, false),
        "mului_extended" => (*[IntOp::Mul, IntOp::MulHigh].get(result)?, true),
        "extsi" | "sexti" | "trunci" | "index_cast" => (IntOp::Resize(to), false),
        "extui" | "zexti" | "index_castui" => (IntOp::Resize(to), true),
        "absi" => (IntOp::Abs, false),
        "ctlz" => (IntOp::LeadingZeros, true),
        "cttz" => (IntOp::TrailingZeros, true),
        "ctpop" => (IntOp::Ones, true),
        "ipowi" => (IntOp::Pow, false),
        "cmpi" => {
            let predicate = op.keyword("predicate")?;
            let relation = Relation::new(predicate.trim_start_matches(['s', 'u']), false)?;
            (IntOp::Compare(relation), predicate.starts_with('u'))
        }
        _ => return None,
    })
}

fn arith_float(op: &Signature, name: &str, result: usize) -> Option<FloatOp> {
    Some(match name {
        "addf" => FloatOp::Add,
        "subf" => FloatOp::Sub,
        "mulf" => FloatOp::Mul,
        "divf" => FloatOp::Div,
        "remf" => FloatOp::Rem,
        "negf" => FloatOp::Neg,
        "absf" => FloatOp::Abs,
        "fma" => FloatOp::Fma,
        "sqrt" => FloatOp::Sqrt,
        "copysign" => FloatOp::CopySign,
        "maximumf" => FloatOp::Maximum,
        "minimumf" => FloatOp::Minimum,
        "maxnumf" => FloatOp::MaxNum,
        "minnumf" => FloatOp::MinNum,
        "maximumnumf" => FloatOp::MaximumNum,
        "minimumnumf" => FloatOp::MinimumNum,
        "clampf" => FloatOp::Clamp,
        "flush_denormals" => FloatOp::FlushDenormal,
        "ceil" | "ceilf" => FloatOp::Whole(f64::ceil),
        "floor" | "floorf" => FloatOp::Whole(f64::floor),
        "round" => FloatOp::Whole(f64::round),
        "roundeven" => FloatOp::Whole(f64::round_ties_even),
        "trunc" => FloatOp::Whole(f64::trunc),
        "isnan" => FloatOp::Test(|x, _| x.is_nan()),
        "isinf" => FloatOp::Test(|x, _| x.is_infinite()),
        "isfinite" => FloatOp::Test(|x, _| x.is_finite()),
        "isnormal" => FloatOp::Test(|x, kind| x.is_finite() && x.abs() >= smallest_normal(kind)),
        "sincos" => FloatOp::Library(library(["sin", "cos"].get(result)?)?),
        "cmpf" => FloatOp::Compare(match op.keyword("predicate")? {
            "false" => Relation::new("none", false)?,
            "true" => Relation::new("any", true)?,
            "ord" => Relation::new("any", false)?,
            "uno" => Relation::new("none", true)?,
            predicate => Relation::new(predicate.get(1..)?, predicate.starts_with('u'))?,
        }),
        _ => FloatOp::Library(library(name)?),
    })
}

fn with_float_flags(op: &Signature, code: FloatOp, kind: FloatKind) -> Option<FloatKernel> {
    if op.props.is_empty() {
        return Some(FloatKernel::new(code, kind));
    }
    let rounding = match op.keyword("roundingmode") {
        None | Some("to_nearest_even") => None,
        Some("downward") => Some(Round::TowardNegative),
        Some("upward") => Some(Round::TowardPositive),
        Some("toward_zero") => Some(Round::TowardZero),
        Some("to_nearest_away") => Some(Round::NearestTiesToAway),
        Some(_) => return None,
    };
    let is_basic =
        matches!(code, FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div | FloatOp::Fma | FloatOp::Convert);
    let [nnan, ninf, nsz] = ["nnan", "ninf", "nsz"].map(|flag| op.flag("fastmath", flag));
    (is_basic || rounding.is_none()).then_some(FloatKernel { op: code, kind, rounding, nnan, ninf, nsz })
}

/// StableHLO reads `i1` as unsigned.
pub(super) fn reads_unsigned(ty: Type) -> bool {
    ty.element().is_unsigned() || ty.element().width() == Some(1)
}

/// What `stablehlo.convert` does between the elements of two types.
pub(super) fn stablehlo_convert(from: Type, to: Type, index_width: u32) -> Option<Kernel> {
    Some(match Sort::of(to, index_width)? {
        _ if from.element() == to.element() => Kernel::Identity,
        Sort::Int(1) => Kernel::NonZero,
        sort => Kernel::convert(Sort::of(from, index_width)?, sort, [from, to].map(reads_unsigned), true),
    })
}

pub(super) fn stablehlo(op: &Signature, name: &str) -> Option<Kernel> {
    let (from, to) = (op.operand_sort(0)?, op.result_sort(0)?);
    Some(match (name, from, to) {
        ("select", ..) => Kernel::Select,
        ("convert", ..) => stablehlo_convert(op.operands[0], op.results[0], op.index_width)?,
        ("bitcast_convert", ..) => bitcast(from, to)?,
        ("clamp", ..) => Kernel::Chain(Box::new([stablehlo(op, "maximum")?, stablehlo(op, "minimum")?])),
        ("compare", ..) => {
            let direction = op.keyword("comparison_direction")?;
            let (relation, order) = (Relation::new(direction, direction == "NE")?, op.keyword("compare_type"));
            match from {
                Sort::Int(width) => {
                    let unsigned = order == Some("UNSIGNED") || reads_unsigned(op.operands[0]);
                    Kernel::Int(IntKernel::new(IntOp::Compare(relation), width, unsigned))
                }
                Sort::Float(kind) if order == Some("TOTALORDER") => {
                    Kernel::Float(FloatKernel::new(FloatOp::TotalOrder(relation), kind))
                }
                Sort::Float(kind) => Kernel::Float(FloatKernel::new(FloatOp::Compare(relation), kind)),
                Sort::Complex(_) => Kernel::CompareComplex(relation),
            }
        }
        ("complex" | "real" | "imag", ..) | (_, Sort::Complex(_), _) => Kernel::Complex(complex::function(name)?, to),
        (_, Sort::Float(kind), _) => Kernel::Float(FloatKernel::new(stablehlo_float(name)?, kind)),
        (_, Sort::Int(width), _) => {
            let unsigned = match name {
                "shift_right_arithmetic" => false,
                "shift_right_logical" => true,
                _ => reads_unsigned(op.operands[0]),
            };
            Kernel::Int(IntKernel { total: true, ..IntKernel::new(stablehlo_int(name, width)?, width, unsigned) })
        }
    })
}

fn stablehlo_int(name: &str, width: u32) -> Option<IntOp> {
    Some(match name {
        "add" if width == 1 => IntOp::Or,
        "add" => IntOp::Add,
        "subtract" => IntOp::Sub,
        "multiply" => IntOp::Mul,
        "divide" => IntOp::Div,
        "remainder" => IntOp::Rem,
        "power" => IntOp::Pow,
        "maximum" => IntOp::Max,
        "minimum" => IntOp::Min,
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "not" => IntOp::Not,
        "negate" => IntOp::Neg,
        "abs" => IntOp::Abs,
        "sign" => IntOp::Sign,
        "shift_left" => IntOp::Shl,
        "shift_right_arithmetic" | "shift_right_logical" => IntOp::Shr,
        "count_leading_zeros" => IntOp::LeadingZeros,
        "popcnt" => IntOp::Ones,
        _ => return None,
    })
}

fn stablehlo_float(name: &str) -> Option<FloatOp> {
    Some(match name {
        "add" => FloatOp::Add,
        "subtract" => FloatOp::Sub,
        "multiply" => FloatOp::Mul,
        "divide" => FloatOp::Div,
        "remainder" => FloatOp::Rem,
        "maximum" => FloatOp::Maximum,
        "minimum" => FloatOp::Minimum,
        "negate" => FloatOp::Neg,
        "abs" => FloatOp::Abs,
        "sign" => FloatOp::Sign,
        "sqrt" => FloatOp::Sqrt,
        "ceil" => FloatOp::Whole(f64::ceil),
        "floor" => FloatOp::Whole(f64::floor),
        "round_nearest_afz" => FloatOp::Whole(f64::round),
        "round_nearest_even" => FloatOp::Whole(f64::round_ties_even),
        "is_finite" => FloatOp::Test(|x, _| x.is_finite()),
        _ => FloatOp::Library(library(name)?),
    })
}
