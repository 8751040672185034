//! Float ops. Each is computed in `f64` and rounded to its format. For the basic ops and a narrower format that
//! gives the bits of a single rounding, because `f64` has more than twice the precision.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, Round};

use super::context::{Context, Flow, ILL_TYPED};
use super::integer::Relation;
use super::rounding::{from_bits, nearest, round, smallest_normal, to_bits};
use super::value::Scalar;
use crate::ir::FloatKind;

/// The NaN that arithmetic gives here. A target may give any, so a run that looks at its bits is vague.
pub(super) const ARITHMETIC_NAN: f64 = f64::from_bits(0x7FF8 << 48);

pub(super) fn is_arithmetic_nan(x: f64) -> bool {
    x.abs().to_bits() == ARITHMETIC_NAN.to_bits()
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Fma,
    Sqrt,
    Neg,
    Abs,
    CopySign,
    Sign,
    Maximum,
    Minimum,
    MaxNum,
    MinNum,
    MaximumNum,
    MinimumNum,
    Clamp,
    FlushDenormal,
    /// Rounds to the kernel's format.
    Convert,
    /// Rounds to a whole number.
    Whole(fn(f64) -> f64),
    /// A function of one or two operands that targets only approximate.
    Library(fn(f64, f64) -> f64),
    Compare(Relation),
    /// Compares with `-0.0` below `0.0` and NaNs at the ends.
    TotalOrder(Relation),
    Test(fn(f64, FloatKind) -> bool),
}

impl FloatOp {
    fn ignores_nan(self) -> bool {
        matches!(self, Self::MaxNum | Self::MinNum | Self::MaximumNum | Self::MinimumNum)
    }
}

/// A float op in one format.
#[derive(Clone, Copy, Debug)]
pub(super) struct FloatKernel {
    pub op: FloatOp,
    pub kind: FloatKind,
    pub rounding: Option<Round>,
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
}

fn maximum(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::max_by(x, y, f64::total_cmp) }
}

fn minimum(x: f64, y: f64) -> f64 {
    -maximum(-x, -y)
}

impl FloatKernel {
    pub fn new(op: FloatOp, kind: FloatKind) -> Self {
        Self { op, kind, rounding: None, nnan: false, ninf: false, nsz: false }
    }

    /// Applies the op to one, two or three operands.
    #[inline]
    pub fn apply(&self, operands: &[&Scalar], context: &mut Context) -> Flow<Scalar> {
        let mut numbers = [1.0; 3];
        for (number, operand) in numbers.iter_mut().zip(operands) {
            *number = match **operand {
                Scalar::Float(x) if self.forbids(x) => return Ok(Scalar::Poison),
                Scalar::Float(x) => self.free_zero(x, context),
                Scalar::Poison => return Ok(Scalar::Poison),
                _ => return Err(ILL_TYPED),
            };
        }
        let [x, y, z] = numbers;
        if let Some(tolerance) = context.real {
            self.watch_operands(numbers, tolerance, context);
        }
        let result = match self.op {
            FloatOp::Compare(relation) => return Ok(relation.test(x.partial_cmp(&y))),
            FloatOp::TotalOrder(relation) => {
                context.vague |= is_arithmetic_nan(x) || is_arithmetic_nan(y);
                return Ok(relation.test(Some(x.total_cmp(&y))));
            }
            FloatOp::Test(test) => return Ok(Scalar::bool(test(x, self.kind))),
            FloatOp::Neg => -x,
            FloatOp::Abs => x.abs(),
            FloatOp::CopySign => x.copysign(if is_arithmetic_nan(y) && context.choose() { -y } else { y }),
            FloatOp::Clamp if y > z => return Ok(Scalar::Poison),
            _ => match self.arithmetic(numbers, context) {
                result if result.is_nan() => ARITHMETIC_NAN,
                result => result,
            },
        };
        Ok(if self.forbids(result) { Scalar::Poison } else { Scalar::Float(self.free_zero(result, context)) })
    }

    fn forbids(&self, x: f64) -> bool {
        self.nnan && x.is_nan() || self.ninf && x.is_infinite()
    }

    fn free_zero(&self, x: f64, context: &mut Context) -> f64 {
        if self.nsz && x == 0.0 && context.choose() { -x } else { x }
    }

    #[inline]
    fn arithmetic(&self, [x, y, z]: [f64; 3], context: &mut Context) -> f64 {
        let needs_software = self.rounding.is_some() || matches!(self.op, FloatOp::Fma);
        if needs_software && context.real.is_none() {
            return match self.kind {
                FloatKind::F16 => self.in_software::<Half>([x, y, z]),
                FloatKind::BF16 => self.in_software::<BFloat>([x, y, z]),
                FloatKind::F32 => self.in_software::<Single>([x, y, z]),
                FloatKind::F64 => self.in_software::<Double>([x, y, z]),
            };
        }
        let result = match self.op {
            FloatOp::Add => x + y,
            FloatOp::Sub => x - y,
            FloatOp::Mul => x * y,
            FloatOp::Div => x / y,
            FloatOp::Rem => x % y,
            FloatOp::Fma => x * y + z,
            FloatOp::Sqrt => x.sqrt(),
            FloatOp::Sign if x != 0.0 => x.signum(),
            FloatOp::MaxNum | FloatOp::MinNum if x == y && x.to_bits() != y.to_bits() => {
                if context.choose() {
                    y
                } else {
                    x
                }
            }
            _ if self.op.ignores_nan() && x.is_nan() => y,
            _ if self.op.ignores_nan() && y.is_nan() => x,
            FloatOp::Maximum | FloatOp::MaxNum | FloatOp::MaximumNum => maximum(x, y),
            FloatOp::Minimum | FloatOp::MinNum | FloatOp::MinimumNum => minimum(x, y),
            FloatOp::Clamp => maximum(minimum(x, z), y),
            FloatOp::FlushDenormal if x.abs() < smallest_normal(self.kind) => 0f64.copysign(x),
            FloatOp::Whole(round) => round(x),
            FloatOp::Library(function) => {
                context.unportable = true;
                function(x, y)
            }
            _ => x,
        };
        if context.real.is_none() {
            return nearest(result, self.kind);
        }
        context.note_real(result);
        let term = if matches!(self.op, FloatOp::Fma) { z.abs() } else { x.abs() };
        if matches!(self.op, FloatOp::Add | FloatOp::Sub | FloatOp::Fma | FloatOp::Rem) && result.abs() < term / 2.0 {
            context.cancelled = context.cancelled.max(term);
        }
        context.brittle |= result.is_infinite() && x != 0.0 && y != 0.0;
        result
    }

    fn in_software<F: Float>(&self, numbers: [f64; 3]) -> f64 {
        let mode = self.rounding.unwrap_or(Round::NearestTiesToEven);
        let [x, y, z] = numbers.map(|number| F::from_bits(to_bits(number, self.kind).into()));
        let result = match self.op {
            FloatOp::Add => x.add_r(y, mode),
            FloatOp::Sub => x.sub_r(y, mode),
            FloatOp::Mul => x.mul_r(y, mode),
            FloatOp::Div => x.div_r(y, mode),
            FloatOp::Fma => x.mul_add_r(y, z, mode),
            _ => return round(numbers[0], self.kind, mode),
        };
        from_bits(result.value.to_bits() as u64, self.kind)
    }

    /// Notes operands that are not real numbers, or that a rounding error could carry across a jump.
    fn watch_operands(&self, [x, y, z]: [f64; 3], tolerance: f64, context: &mut Context) {
        let near = |a: f64, b: f64| a != b && (a - b).abs() <= tolerance * a.abs().max(b.abs()).min(f64::MAX);
        let near_half = |a: f64| near(a, (2.0 * a).round() / 2.0);
        let is_arithmetic = !matches!(self.op, FloatOp::Maximum | FloatOp::Minimum) && !self.op.ignores_nan();
        context.left_reals |= is_arithmetic && !(x + y + z).is_finite();
        context.brittle |= match self.op {
            FloatOp::Compare(_) | FloatOp::TotalOrder(_) | FloatOp::Sub => near(x, y),
            FloatOp::Add => near(x, -y),
            FloatOp::Fma => near(x * y, -z),
            FloatOp::Whole(_) => near_half(x),
            FloatOp::Rem => near_half(x / y),
            _ => false,
        };
    }
}

/// Whether the op with this full name computes a function whose last bits no standard fixes.
pub(crate) fn is_approximated(name: &str) -> bool {
    name.split_once('.').is_some_and(|(_, name)| name == "sincos" || library(name).is_some())
}

/// The function that `math.{name}` or `stablehlo.{name}` approximates.
pub(super) fn library(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "acos" => |x, _| libm::acos(x),
        "acosh" => |x, _| libm::acosh(x),
        "asin" => |x, _| libm::asin(x),
        "asinh" => |x, _| libm::asinh(x),
        "atan" => |x, _| libm::atan(x),
        "atan2" => libm::atan2,
        "atanh" => |x, _| libm::atanh(x),
        "cbrt" => |x, _| libm::cbrt(x),
        "cos" | "cosine" => |x, _| libm::cos(x),
        "cosh" => |x, _| libm::cosh(x),
        "erf" => |x, _| libm::erf(x),
        "erfc" => |x, _| libm::erfc(x),
        "exp" | "exponential" => |x, _| libm::exp(x),
        "exp2" => |x, _| libm::exp2(x),
        "expm1" | "exponential_minus_one" => |x, _| libm::expm1(x),
        "log" => |x, _| libm::log(x),
        "log10" => |x, _| libm::log10(x),
        "log1p" | "log_plus_one" => |x, _| libm::log1p(x),
        "log2" => |x, _| libm::log2(x),
        "logistic" => |x, _| 1.0 / (1.0 + libm::exp(-x)),
        "powf" | "pow" | "power" => libm::pow,
        "rsqrt" => |x, _| 1.0 / x.sqrt(),
        "sin" | "sine" => |x, _| libm::sin(x),
        "sinh" => |x, _| libm::sinh(x),
        "tan" => |x, _| libm::tan(x),
        "tanh" => |x, _| libm::tanh(x),
        _ => return None,
    })
}
