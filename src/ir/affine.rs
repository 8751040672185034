//! Affine maps.

use std::fmt;

use itertools::Itertools;

/// `affine_map<(d0, …)[s0, …] -> (results)>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// How many dimensions it takes.
    pub dims: usize,
    /// How many symbols it takes.
    pub symbols: usize,
    /// What it gives.
    pub results: Vec<AffineExpr>,
}

/// One result of an [`AffineMap`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// The dimension at this position.
    Dim(usize),
    /// The symbol at this position.
    Symbol(usize),
    /// A number.
    Constant(i64),
    /// An operator and its two operands.
    Binary(AffineOp, Box<[AffineExpr; 2]>),
}

/// The operator of an [`AffineExpr::Binary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`.
    Add,
    /// `-`.
    Sub,
    /// `*`.
    Mul,
    /// `floordiv`.
    FloorDiv,
    /// `ceildiv`.
    CeilDiv,
    /// `mod`.
    Mod,
}

impl AffineOp {
    pub(crate) fn spelling(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
            Self::Mod => "mod",
        }
    }
}

impl AffineExpr {
    /// The value at a point. `None` for a symbol, an overflow or a divisor that is not positive.
    pub fn at(&self, point: &[i64]) -> Option<i64> {
        match self {
            Self::Dim(position) => point.get(*position).copied(),
            Self::Symbol(_) => None,
            Self::Constant(value) => Some(*value),
            Self::Binary(op, operands) => {
                let (a, b) = (operands[0].at(point)?, operands[1].at(point)?);
                match op {
                    AffineOp::Add => a.checked_add(b),
                    AffineOp::Sub => a.checked_sub(b),
                    AffineOp::Mul => a.checked_mul(b),
                    _ if b <= 0 => None,
                    AffineOp::FloorDiv => Some(a.div_euclid(b)),
                    AffineOp::CeilDiv => Some(a.div_euclid(b) + i64::from(a.rem_euclid(b) != 0)),
                    AffineOp::Mod => Some(a.rem_euclid(b)),
                }
            }
        }
    }

    fn substitute(&self, dims: &[AffineExpr]) -> Option<Self> {
        Some(match self {
            Self::Dim(position) => dims.get(*position)?.clone(),
            Self::Binary(op, both) => {
                Self::Binary(*op, Box::new([both[0].substitute(dims)?, both[1].substitute(dims)?]))
            }
            _ => self.clone(),
        })
    }

    fn is_sum(&self) -> bool {
        matches!(self, Self::Binary(AffineOp::Add | AffineOp::Sub, _))
    }
}

impl AffineMap {
    /// The map of `dims` dimensions that gives those at `positions`.
    pub fn projection(dims: usize, positions: impl IntoIterator<Item = usize>) -> Self {
        Self { dims, symbols: 0, results: positions.into_iter().map(AffineExpr::Dim).collect() }
    }

    /// The position of each result, if all are plain dimensions.
    pub fn positions(&self) -> Option<Vec<usize>> {
        self.results.iter().map(|result| if let AffineExpr::Dim(at) = result { Some(*at) } else { None }).collect()
    }

    /// The map that applies `inner` and then this one. `None` if they do not fit or have symbols.
    pub fn compose(&self, inner: &AffineMap) -> Option<Self> {
        if self.dims != inner.results.len() || self.symbols + inner.symbols > 0 {
            return None;
        }
        let results = self.results.iter().map(|result| result.substitute(&inner.results)).collect::<Option<_>>()?;
        Some(Self { dims: inner.dims, symbols: 0, results })
    }
}

impl fmt::Display for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dim(position) => write!(f, "d{position}"),
            Self::Symbol(position) => write!(f, "s{position}"),
            Self::Constant(value) => value.fmt(f),
            Self::Binary(op, operands) => {
                let [a, b] = &**operands;
                let grouped = |part: &Self| !self.is_sum() && matches!(part, Self::Binary(..));
                if grouped(a) { write!(f, "({a})") } else { a.fmt(f) }?;
                write!(f, " {} ", op.spelling())?;
                if grouped(b) || b.is_sum() { write!(f, "({b})") } else { b.fmt(f) }
            }
        }
    }
}

impl fmt::Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "affine_map<({})", (0..self.dims).map(AffineExpr::Dim).format(", "))?;
        if self.symbols > 0 {
            write!(f, "[{}]", (0..self.symbols).map(AffineExpr::Symbol).format(", "))?;
        }
        write!(f, " -> ({})>", self.results.iter().format(", "))
    }
}
