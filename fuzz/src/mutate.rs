//! Mutations of whole words and lines. Most changes to single bytes get no further than a syntax error.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [&str; 12] =
    ["0", "1", "2", "3", "-1", "64", "65", "128", "4294967296", "9223372036854775807", "-9223372036854775808", "?"];
const TYPES: [&str; 10] = ["i0", "i1", "i8", "i32", "i64", "i129", "ui8", "index", "f16", "f32"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Type,
    Op,
    /// Any other word, by its sigil.
    Word(Option<u8>),
}

/// A custom mutator for libFuzzer: changes the first `size` bytes of `data`, and returns their new number.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = &data[..size];
    let edit = match rng.u8(..8) {
        0..2 => None,
        2 => replace_line(text, &mut rng),
        _ => replace_word(text, &mut rng),
    };
    match edit.map(|(old, new)| [&text[..old.start], new, &text[old.end..]].concat()) {
        Some(changed) if changed.len() <= max_size => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Drops a line, or puts a copy of another in its place or before it.
fn replace_line<'a>(text: &'a [u8], rng: &mut Rng) -> Option<(Range<usize>, &'a [u8])> {
    let lines = runs(text, |byte, _| *byte != b'\n');
    let (line, other) = (rng.choice(&lines)?.clone(), &text[rng.choice(&lines)?.clone()]);
    rng.choice([(line.clone(), &[][..]), (line.clone(), other), (line.start..line.start, other)])
}

/// Replaces a word by another of its kind.
fn replace_word<'a>(text: &'a [u8], rng: &mut Rng) -> Option<(Range<usize>, &'a [u8])> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%?@^#!:._-".contains(byte);
    let words = runs(text, |a, b| in_word(a) && in_word(b) && !(a.is_ascii_digit() && *b == b'x' || *a == b'x'));
    let words: Vec<_> = words.into_iter().filter(|word| in_word(&text[word.start])).collect();
    let old = rng.choice(&words)?.clone();
    let new = match kind(&text[old.clone()]) {
        Kind::Number => rng.choice(NUMBERS)?.as_bytes(),
        Kind::Type => rng.choice(TYPES)?.as_bytes(),
        wanted => {
            let alike = words.iter().map(|word| &text[word.clone()]).filter(|word| kind(word) == wanted);
            rng.choice(alike.collect::<Vec<_>>())?
        }
    };
    Some((old, new))
}

fn kind(word: &[u8]) -> Kind {
    match word {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Kind::Number,
        [b'i' | b'f', b'0'..=b'9', ..] | b"index" => Kind::Type,
        [b'a'..=b'z', rest @ ..] if rest.contains(&b'.') => Kind::Op,
        _ => Kind::Word(word.first().copied().filter(u8::is_ascii_punctuation)),
    }
}

/// The longest stretches in which each byte `joins` the next.
fn runs(text: &[u8], joins: impl FnMut(&u8, &u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |run: &[u8]| {
        end += run.len();
        end - run.len()..end
    };
    text.chunk_by(joins).map(place).collect()
}
