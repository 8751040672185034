//! StableHLO's ops on complex numbers.

use num_complex::Complex64;

use super::rounding::nearest;
use super::value::Scalar;
use crate::ir::FloatKind;

pub(super) type ComplexOp = fn(Complex64, Complex64) -> Complex64;

/// Complex numbers are ordered by their real parts, then their imaginary parts.
pub(super) fn order(x: Complex64, y: Complex64) -> Option<std::cmp::Ordering> {
    (x.re, x.im).partial_cmp(&(y.re, y.im))
}

pub(super) fn rounded(z: Complex64, kind: FloatKind) -> Scalar {
    Scalar::Complex(Box::new(Complex64::new(nearest(z.re, kind), nearest(z.im, kind))))
}

/// What `stablehlo.{name}` computes. An op with a real result takes the real part of this.
pub(super) fn function(name: &str) -> Option<ComplexOp> {
    Some(match name {
        "abs" => |x, _| x.norm().into(),
        "add" => |x, y| x + y,
        "complex" => |x, y| Complex64::new(x.re, y.re),
        "convert" | "real" => |x, _| x,
        "cosine" => |x, _| x.cos(),
        "divide" => |x, y| x / y,
        "exponential" => |x, _| x.exp(),
        "exponential_minus_one" => |x, _| x.exp() - 1.0,
        "imag" => |x, _| x.im.into(),
        "log" => |x, _| x.ln(),
        "log_plus_one" => |x, _| (x + 1.0).ln(),
        "logistic" => |x, _| ((-x).exp() + 1.0).inv(),
        "maximum" => |x, y| if order(x, y).is_some_and(|order| order.is_lt()) { y } else { x },
        "minimum" => |x, y| if order(x, y).is_some_and(|order| order.is_gt()) { y } else { x },
        "multiply" => |x, y| x * y,
        "negate" => |x, _| -x,
        "power" => |x, y| x.powc(y),
        "rsqrt" => |x, _| x.sqrt().inv(),
        "sine" => |x, _| x.sin(),
        "sqrt" => |x, _| x.sqrt(),
        "subtract" => |x, y| x - y,
        "tan" => |x, _| x.tan(),
        "tanh" => |x, _| x.tanh(),
        _ => return None,
    })
}
