//! NumPy's files, and raw little-endian data.

use std::path::Path;

use npyz::{DType, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::Typed;
use crate::eval::{Scalar, Shape, Sort, count};
use crate::ir::{FloatKind, Type};

/// The bytes in one element.
pub(super) fn item_size(sort: Sort) -> usize {
    match sort {
        Sort::Int(width) => width.div_ceil(8).next_power_of_two() as usize,
        Sort::Float(kind) => kind.width() as usize / 8,
        Sort::Complex(kind) => kind.width() as usize / 4,
    }
}

/// The bytes in one number of an element of `size` bytes.
fn number_size(sort: Sort, size: usize) -> usize {
    if matches!(sort, Sort::Complex(_)) { size / 2 } else { size }
}

pub(super) fn decode(bytes: &[u8], count: usize, sort: Sort, size: usize) -> Result<Vec<Scalar>, String> {
    if size > size_of::<u128>() || bytes.len() != count * size {
        return Err(format!(
            "the file has {} bytes of data, not {count} elements of {size} bytes (at most 16)",
            bytes.len()
        ));
    }
    let size = number_size(sort, size);
    let bits = |at: usize| bytes[at * size..][..size].iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
    Ok((0..count).map(|index| sort.decode(index, bits)).collect())
}

/// NumPy's name for elements of this type, such as `<f4`.
fn type_name(element: Type, sort: Sort) -> Result<String, String> {
    let letter = match sort {
        Sort::Int(1) => 'b',
        Sort::Int(..=64) if element.is_unsigned() => 'u',
        Sort::Int(..=64) => 'i',
        Sort::Float(FloatKind::F16 | FloatKind::F32 | FloatKind::F64) => 'f',
        Sort::Complex(FloatKind::F32 | FloatKind::F64) => 'c',
        _ => return Err(format!("NumPy has no `{element}`")),
    };
    Ok(format!("{}{letter}{}", if item_size(sort) == 1 { '|' } else { '<' }, item_size(sort)))
}

pub(super) fn read(path: &Path, element: Type, sort: Sort) -> Result<(Shape, Vec<Scalar>), String> {
    let file = std::fs::read(path).map_err(|error| error.to_string())?;
    let mut bytes = &file[..];
    let header = NpyHeader::from_reader(&mut bytes).map_err(|error| format!("it is not a NumPy array: {error}"))?;
    let expected = type_name(element, sort)?;
    let DType::Plain(stated) = header.dtype() else { return Err("its elements are records".into()) };
    let name = stated.to_string();
    let differs_in_sign = matches!(stated.type_char(), TypeChar::Int | TypeChar::Uint)
        && name.replace('u', "i") == expected.replace('u', "i");
    if name != expected && !differs_in_sign {
        return Err(format!("its elements are `{name}`, not `{expected}`"));
    }
    if header.order() == Order::Fortran {
        return Err("it is in Fortran order; save `numpy.ascontiguousarray` of it".into());
    }
    let shape: Shape = header.shape().iter().map(|&size| size as usize).collect();
    let data = decode(bytes, count(&shape).map_err(|stop| stop.to_string())?, sort, item_size(sort))?;
    Ok((shape, data))
}

pub(super) fn write(typed: &Typed) -> Result<Vec<u8>, String> {
    let sort = Sort::of(typed.element, 64).ok_or_else(|| format!("NumPy has no `{}`", typed.element))?;
    let dtype = DType::Plain(type_name(typed.element, sort)?.parse().map_err(|error| format!("{error}"))?);
    let shape: Vec<u64> = typed.value.shape().iter().map(|&size| size as u64).collect();
    let options = WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(Vec::new());
    let mut bytes = options.write_header_only().map_err(|error| error.to_string())?;
    let mask = match sort {
        Sort::Int(width) if width == 1 || typed.element.is_unsigned() => (1 << width) - 1,
        _ => u128::MAX,
    };
    for scalar in typed.value.elements() {
        for bits in sort.encode(scalar).ok_or("the value holds poison, which NumPy cannot")? {
            bytes.extend_from_slice(&(bits & mask).to_le_bytes()[..number_size(sort, item_size(sort))]);
        }
    }
    Ok(bytes)
}
