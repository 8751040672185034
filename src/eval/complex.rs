//! StableHLO's ops on complex numbers.

use std::cmp::Ordering;

use num_complex::Complex64;

use super::rounding::nearest;
use super::value::Scalar;
use crate::ir::FloatKind;

pub(super) type ComplexOp = fn(Complex64, Complex64) -> Complex64;

/// Complex numbers are ordered by their real parts, then their imaginary parts.
pub(super) fn order(x: Complex64, y: Complex64) -> Option<Ordering> {
    (x.re, x.im).partial_cmp(&(y.re, y.im))
}

/// The one that is further in `direction`. As for floats, a NaN wins and -0 is less than 0, so the op commutes.
fn extreme(x: Complex64, y: Complex64, direction: Ordering) -> Complex64 {
    let by_sign = || x.re.total_cmp(&y.re).then(x.im.total_cmp(&y.im));
    match order(x, y).filter(|_| !x.is_nan() && !y.is_nan()) {
        Some(order) if order.then_with(by_sign) == direction => x,
        Some(_) => y,
        None => Complex64::new(f64::NAN, f64::NAN),
    }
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
        "maximum" => |x, y| extreme(x, y, Ordering::Greater),
        "minimum" => |x, y| extreme(x, y, Ordering::Less),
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
