//! The sizes, types and constants that one instance is made of.

use super::{Chooser, Pattern};
use crate::check::draw::{Drawer, Mood};
use crate::dialect::TypeClass;
use crate::eval::{Datum, Scalar, Sort, static_shape};
use crate::ir::{Attr, Container, DYNAMIC, FloatKind, Shaped, Signedness, Type, TypeKind};

/// The most elements in a drawn tensor, unless the rule asks for more.
const MOST_ELEMENTS: i64 = 256;
/// Narrow widths are frequent, since there all inputs can be tried. 0 stands for `index`.
const WIDTHS: [u32; 20] = [8, 4, 32, 0, 1, 2, 3, 3, 4, 4, 5, 8, 16, 32, 64, 64, 0, 1, 33, 128];
const STABLEHLO_WIDTHS: [u32; 8] = [8, 32, 1, 2, 4, 16, 32, 64];
const RANKS: [usize; 10] = [0, 1, 2, 3, 4, 1, 2, 2, 3, 3];
const FLOATS: [FloatKind; 5] = [FloatKind::F32, FloatKind::F16, FloatKind::BF16, FloatKind::F64, FloatKind::F32];

/// Few sizes make it likely that shapes agree where a pattern needs them to. Equal sizes also let a rule that mixes
/// up dimensions keep its types, and so fire.
const SIZES: [&[i64]; 14] = [
    &[2],
    &[2, 3],
    &[1, 2],
    &[3],
    &[2, 3],
    &[1, 2, 3],
    &[1, 2, 3, 4],
    &[1, 2, 2, 4, 6],
    &[2, DYNAMIC],
    &[DYNAMIC],
    &[1, 2, 3, DYNAMIC],
    &[0, 1, 2, 5],
    &[2],
    &[DYNAMIC],
];

pub(super) struct Palette<'a> {
    pattern: &'a Pattern<'a>,
    sizes: Vec<i64>,
    /// The rank of most drawn shapes. Were it chosen op by op, repairs would drift to the easy, low ones.
    rank: usize,
    container: Container,
    is_stablehlo: bool,
    /// Whether ops get flags that the pattern does not name.
    pub has_flags: bool,
    /// The rule's numbers, and the constants drawn so far.
    numbers: Vec<Scalar>,
}

impl<'a> Palette<'a> {
    pub fn new(pattern: &'a Pattern<'a>, chooser: &mut Chooser) -> Self {
        let (mut sizes, literals) = (chooser.pick(&SIZES).to_vec(), &pattern.literals);
        // An empty tensor hides a division by zero, which real arithmetic has no value for.
        sizes.retain(|&size| size != 0 || !pattern.is_real);
        if !literals.sizes.is_empty() && chooser.one_in(3) {
            sizes.extend((0..3).map(|_| chooser.pick(&literals.sizes)));
        }
        let declared = pattern.rules.dialects().shaped_types().iter().copied();
        let mut own = declared.filter(|name| name.split('.').next().is_some_and(|dialect| is_used(pattern, dialect)));
        Self {
            pattern,
            sizes,
            rank: chooser.pick(&RANKS),
            container: own.next().map_or(Container::Tensor, Container::Declared),
            is_stablehlo: pattern.uses("stablehlo"),
            has_flags: chooser.one_in(3),
            numbers: literals.numbers.clone(),
        }
    }

    pub fn size(&self, chooser: &mut Chooser) -> i64 {
        chooser.pick(&self.sizes)
    }

    pub fn static_size(&self, chooser: &mut Chooser) -> i64 {
        Some(self.size(chooser)).filter(|&size| size != DYNAMIC).unwrap_or(2)
    }

    pub fn has_dynamic(&self) -> bool {
        self.sizes.contains(&DYNAMIC)
    }

    pub fn sizes(&self, rank: usize, chooser: &mut Chooser) -> Vec<i64> {
        let mut elements = 1i64;
        let size = |_| {
            let size = if elements > MOST_ELEMENTS / 4 { 1 } else { self.size(chooser) };
            elements *= if size == DYNAMIC { 4 } else { size };
            size
        };
        (0..rank).map(size).collect()
    }

    pub fn shape(&self, chooser: &mut Chooser) -> Vec<i64> {
        self.sizes(if chooser.one_in(16) { chooser.pick(&RANKS) } else { self.rank }, chooser)
    }

    /// An element type of `class`.
    pub fn element(&self, class: TypeClass, chooser: &mut Chooser) -> Type {
        let (class, named) = (class - TypeClass::CONTAINERS, &self.pattern.literals.types);
        if let Some(ty) = chooser.pick_any(named).filter(|ty| class.admits(ty.element()) && chooser.one_in(2)) {
            return ty.element();
        }
        let allows = |kinds| class.is_empty() || class.intersects(kinds);
        if allows(TypeClass::FLOAT) && (!allows(TypeClass::INT | TypeClass::INDEX) || chooser.one_in(2)) {
            let float = Type::float(chooser.pick(&FLOATS));
            let is_complex =
                self.is_stablehlo && allows(TypeClass::COMPLEX) && float.width() > Some(16) && chooser.one_in(8);
            return if is_complex { Type::new(TypeKind::Complex(float)) } else { float };
        }
        let is_declared = self.container != Container::Tensor;
        if is_declared && allows(TypeClass::INT) && chooser.one_in(3) {
            return Type::new(TypeKind::Int(64, Signedness::Signed));
        }
        match chooser.pick(if self.is_stablehlo || is_declared { &STABLEHLO_WIDTHS[..] } else { &WIDTHS }) {
            _ if !allows(TypeClass::INT) => Type::index(),
            0 if allows(TypeClass::INDEX) => Type::index(),
            0 => Type::int(32),
            width @ 2.. if self.is_stablehlo && allows(TypeClass::UNSIGNED) && chooser.one_in(4) => {
                Type::new(TypeKind::Int(width, Signedness::Unsigned))
            }
            width @ 2.. if is_declared && chooser.one_in(2) => Type::new(TypeKind::Int(width, Signedness::Signed)),
            width => Type::int(width),
        }
    }

    pub fn tensor(&self, shape: &[i64], element: Type) -> Type {
        shaped(self.container, shape, element)
    }

    /// A type of `class`, for an op that `is_elementwise` or else more likely works on tensors.
    pub fn any_type(&self, class: TypeClass, is_elementwise: bool, chooser: &mut Chooser) -> Type {
        let named = chooser.pick_any(&self.pattern.literals.types);
        if let Some(ty) = named.filter(|&ty| ty.shaped().is_some() && class.admits(ty) && chooser.one_in(2)) {
            return ty;
        }
        let (element, containers) = (self.element(class, chooser), class & TypeClass::CONTAINERS);
        let usual: &[_] = match is_elementwise && self.container == Container::Tensor {
            true => &[TypeClass::SCALAR, TypeClass::SCALAR, TypeClass::SCALAR, TypeClass::TENSOR],
            false => &[TypeClass::TENSOR, TypeClass::TENSOR, TypeClass::TENSOR, TypeClass::SCALAR],
        };
        let mut container = chooser.pick(usual);
        if container == TypeClass::TENSOR && is_elementwise && chooser.one_in(3) {
            container = TypeClass::VECTOR;
        }
        if !containers.contains(container) || containers.contains(TypeClass::MEMREF) {
            container = chooser.pick_any(&containers.iter().collect::<Vec<_>>()).unwrap_or(container);
        }
        match container {
            TypeClass::SCALAR => element,
            TypeClass::VECTOR => shaped(Container::Vector, &[self.static_size(chooser).max(1)], element),
            TypeClass::MEMREF => shaped(Container::MemRef, &self.shape(chooser), element),
            _ => self.tensor(&self.shape(chooser), element),
        }
    }

    /// A number of type `element`. One that `is_position` is a size or an index.
    pub fn number(&mut self, element: Type, is_position: bool, chooser: &mut Chooser) -> Option<Scalar> {
        let sort = Sort::of(element, 64)?;
        let number = match (chooser.below(8), sort) {
            (..7, _) if is_position => sort.number(chooser.pick(&[0, 1, 2, 3, 0, 1, 2])),
            (0, _) => sort.number(chooser.pick(&[0, 1, 2, -1, 3, 4, -2, 8])),
            (1, Sort::Int(width)) => sort.number(chooser.below(width as usize + 1) as i64),
            (2, Sort::Int(width)) => Scalar::int(1 << chooser.below(width.min(127) as usize), width),
            (kind, _) => {
                let mut drawer = Drawer::new(chooser.seed().into(), self.numbers.clone());
                let mood = match sort {
                    Sort::Int(_) => Mood::Wild,
                    _ if kind <= 2 => Mood::Small,
                    _ if self.pattern.is_real || kind == 3 => Mood::Moderate(4.0),
                    _ => Mood::Wild,
                };
                // What is an edge of `index` depends on the target.
                let narrow = (element == Type::index() && kind % 2 == 0).then_some(Sort::Int(32));
                drawer.scalar(narrow.unwrap_or(sort), mood)
            }
        };
        self.numbers.push(number.clone());
        Some(number)
    }

    /// A constant of type `ty`, which is more often a splat than not.
    pub fn constant(&mut self, ty: Type, is_position: bool, chooser: &mut Chooser) -> Option<Attr> {
        let shape = static_shape(ty)?;
        if shape.is_empty()
            || !chooser.one_in(4) && Sort::of(ty, 64).is_some_and(|sort| !matches!(sort, Sort::Complex(_)))
        {
            let number = self.number(ty.element(), is_position, chooser)?;
            return match ty.shaped() {
                Some(_) if shape.is_empty() => Datum::tensor(ty.element(), &[], vec![number]).to_attr(ty),
                _ => Attr::splat(Datum::from(number).to_attr(ty.element())?, ty),
            };
        }
        let few = (0..3).map(|_| self.number(ty.element(), is_position, chooser)).collect::<Option<Vec<_>>>()?;
        let mut drawer = Drawer::new(chooser.seed().into(), Vec::new());
        let data = (0..crate::eval::count(&shape).ok()?).map(|_| few[drawer.below(few.len())].clone());
        Datum::tensor(ty.element(), &shape, data.collect()).to_attr(ty)
    }
}

/// Whether the pattern has an op of `dialect`, or one that is written as an op of it.
fn is_used(pattern: &Pattern, dialect: &str) -> bool {
    let dialect = dialect.trim_start_matches('!');
    let mut carriers = pattern.variant.ops().filter_map(|op| pattern.rules.dialects().get(op.name)?.carrier);
    pattern.uses(dialect) || carriers.any(|(carrier, _)| carrier.op.split('.').next() == Some(dialect))
}

fn shaped(container: Container, shape: &[i64], element: Type) -> Type {
    Type::new(TypeKind::Shaped(Shaped { container, shape: Some(shape.to_vec()), element, extras: Vec::new() }))
}
