//! Values as `iree-run-module` reads and prints them: `2x2xf32=[1 2][3 4]`.

use std::fmt;
use std::path::Path;

use itertools::Itertools;
use num_bigint::BigInt;
use num_complex::Complex64;

use super::npy;
use crate::eval::rounding::nearest;
use crate::eval::{Datum, Scalar, Shape, Sort, conforms, count};
use crate::ir::{FloatKind, Type};
use crate::source::{Diagnostic, Result};

/// A value, with the type of its elements.
#[derive(Clone, Debug)]
pub struct Typed {
    /// The numbers.
    pub value: Datum,
    /// The type of each.
    pub element: Type,
}

/// A float as C's `%G` prints it.
fn six_digits(x: f64) -> String {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    let scientific = format!("{x:.5e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, exponent @ -4..6)) => trim(&format!("{x:.*}", (5 - exponent) as usize)),
        Some((digits, exponent)) => format!("{}E{exponent:+03}", trim(digits)),
        None => scientific.to_uppercase(),
    }
}

/// A float with enough digits to be read back.
fn all_digits(x: f64, kind: FloatKind) -> String {
    match kind {
        _ if x.is_nan() => if x.is_sign_negative() { "-nan" } else { "nan" }.to_owned(),
        FloatKind::F64 => format!("{x:?}"),
        _ => format!("{:?}", x as f32),
    }
}

fn parse_scalar(word: &str, sort: Sort) -> Option<Scalar> {
    let float = |word: &str, kind| match kind {
        FloatKind::F32 => word.parse::<f32>().ok().map(f64::from),
        _ => word.parse().ok().map(|x| nearest(x, kind)),
    };
    Some(match sort {
        _ if word == "poison" => Scalar::Poison,
        Sort::Int(1) if word == "true" || word == "false" => Scalar::bool(word == "true"),
        Sort::Int(width) => {
            let hex = |digits: &str| BigInt::parse_bytes(digits.as_bytes(), 16);
            let value = word.strip_prefix("0x").map_or_else(|| word.parse().ok(), hex)?;
            let end = BigInt::from(1) << width;
            (-(&end >> 1u8) <= value && value < end).then(|| Scalar::wide(value, width))?
        }
        Sort::Float(kind) => Scalar::Float(float(word, kind)?),
        Sort::Complex(kind) => {
            let z: Complex64 = word.parse().ok()?;
            Scalar::Complex(Box::new(Complex64::new(nearest(z.re, kind), nearest(z.im, kind))))
        }
    })
}

impl Typed {
    pub(super) fn new(value: Datum, ty: Type) -> Self {
        Self { element: value.as_tensor().map_or(ty, |tensor| tensor.element), value }
    }

    /// Reads a value of type `ty`: `2x2xf32=1 2 3 4`, a splat `2x2xf32=1`, zeros `2x2xf32`, a bare `5`, raw bytes
    /// `2x2xf32=@x.bin`, or `@x.npy`.
    pub fn parse(text: &str, ty: Type, index_width: u32) -> Result<Self> {
        let fail = |why: String| Diagnostic::error(format!("cannot read `{text:.60}` as `{ty}`: {why}"));
        let element = ty.element();
        let sort = Sort::of(ty, index_width).ok_or_else(|| fail(format!("`{element}` has no semantics")))?;
        let (shape, data) = match text.strip_prefix('@') {
            Some(path) => npy::read(Path::new(path), element, sort).map_err(fail)?,
            None => parse_literal(text, element, sort).map_err(fail)?,
        };
        if ty.shape().is_some_and(|dims| !conforms(&shape, dims)) {
            return Err(fail(format!("its shape is [{}]", shape.iter().format(", "))));
        }
        let value = if ty.shaped().is_some() { Datum::tensor(element, &shape, data) } else { data[0].clone().into() };
        Ok(Self { value, element })
    }

    /// Writes the value as a NumPy array.
    pub fn to_npy(&self) -> Result<Vec<u8>> {
        npy::write(self).map_err(Diagnostic::error)
    }

    /// Displays at most `limit` elements. With `{:#}`, floats get all their digits rather than six.
    pub fn display(&self, limit: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let shape = self.value.shape();
            shape.iter().try_for_each(|size| write!(f, "{size}x"))?;
            write!(f, "{}=", self.element)?;
            // Every dimension but the first is written in brackets.
            let rows: Vec<usize> = (1..shape.len()).map(|dim| shape[dim..].iter().product()).collect();
            let edges = |place: usize| rows.iter().filter(|&&row| place.is_multiple_of(row)).count();
            for (place, scalar) in self.value.elements().iter().enumerate() {
                if place == limit {
                    return f.write_str("...");
                }
                f.write_str(if place > 0 && edges(place) == 0 { " " } else { "" })?;
                f.write_str(&"[".repeat(edges(place)))?;
                self.write_scalar(scalar, f)?;
                f.write_str(&"]".repeat(edges(place + 1)))?;
            }
            Ok(())
        })
    }

    fn write_scalar(&self, scalar: &Scalar, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_exact = f.alternate();
        let float = |x, kind| if is_exact { all_digits(x, kind) } else { six_digits(x) };
        match (scalar, Sort::of(self.element, 64).unwrap_or(Sort::Int(64))) {
            (Scalar::Float(x), Sort::Float(kind)) => f.write_str(&float(*x, kind)),
            (Scalar::Complex(z), Sort::Complex(kind)) => {
                let sign = if z.im.is_sign_negative() { '-' } else { '+' };
                write!(f, "{}{sign}{}i", float(z.re, kind), float(z.im.abs(), kind))
            }
            (_, Sort::Int(width))
                if let Some(value) = scalar.to_big(width, width == 1 || self.element.is_unsigned()) =>
            {
                write!(f, "{value}")
            }
            _ => f.write_str("poison"),
        }
    }
}

fn parse_literal(text: &str, element: Type, sort: Sort) -> Result<(Shape, Vec<Scalar>), String> {
    let (header, body) = match text.split_once('=') {
        Some(parts) => parts,
        None if parse_scalar(text.trim(), sort).is_some() || !text.contains(['x', 'f', 'i']) => ("", text),
        None => (text, "0"),
    };
    let (mut shape, mut stated) = (Shape::new(), header.trim());
    while let Some((size, rest)) = stated.split_once('x').and_then(|(size, rest)| Some((size.parse().ok()?, rest))) {
        shape.push(size);
        stated = rest;
    }
    // IREE does not tell signed from unsigned, and passes `index` as an integer.
    let plain = |name: &str| name.trim_start_matches(['s', 'u']).to_owned();
    let is_index = element == Type::index() && matches!(stated, "i32" | "i64");
    if !header.is_empty() && !is_index && plain(stated) != plain(&element.to_string()) {
        return Err(format!("its elements are `{stated}`"));
    }
    let count = count(&shape).map_err(|stop| stop.to_string())?;
    if let Some(path) = body.strip_prefix('@') {
        let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}"))?;
        return Ok((shape, npy::decode(&bytes, count, sort, npy::item_size(sort))?));
    }
    let words = body.split(|at: char| at.is_whitespace() || "[],".contains(at)).filter(|word| !word.is_empty());
    let data: Vec<Scalar> = words
        .map(|word| parse_scalar(word, sort).ok_or_else(|| format!("`{word:.40}` is not a value of `{element}`")))
        .try_collect()?;
    match &data[..] {
        [] => Ok((shape, vec![sort.number(0); count])),
        [splat] => Ok((shape, vec![splat.clone(); count])),
        _ if data.len() == count => Ok((shape, data)),
        _ => Err(format!("it has {} elements, not {count}", data.len())),
    }
}
