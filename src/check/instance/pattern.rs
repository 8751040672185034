//! What a variant's steps and guards say about the programs that it matches.

use crate::eval::Scalar;
use crate::ir::{Attr, Type};
use crate::rule::{Action, BodyTemplate, Datum, Expr, OpPattern, RuleSet, Slot, Step, Template, Variant};

/// What the pattern asks of one term.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Free,
    Op(&'a OpPattern),
    Constant(Option<&'a Datum>),
    /// This result of the op in that slot.
    Result(usize, Slot),
    /// This argument of the region in that slot.
    Parameter(usize, Slot),
}

/// An expression, and what must be drawn before it has a value.
pub(super) struct Formula<'a> {
    pub expr: &'a Expr,
    pub slots: Vec<Slot>,
    /// The slots whose values as constants it reads.
    pub constants: Vec<Slot>,
}

/// The part of a slot that an equation settles.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    /// An item of a list, counted from the end if negative.
    Item(i128),
    Length,
    Value,
    Type,
    Element,
    Rank,
    Shape,
}

/// A guard `(= PART VALUE)`, which is solved by evaluating the value.
pub(super) struct Equation<'a> {
    pub slot: Slot,
    pub part: Part,
    pub value: Formula<'a>,
}

/// The literals of a rule, from which its instances borrow.
#[derive(Default)]
pub(super) struct Literals {
    pub numbers: Vec<Scalar>,
    pub sizes: Vec<i64>,
    pub types: Vec<Type>,
    pub attributes: Vec<Attr>,
}

pub(in crate::check) struct Pattern<'a> {
    pub(super) rules: &'a RuleSet,
    pub(super) variant: &'a Variant,
    /// For each slot, the first of those that must hold the same.
    pub(super) class: Vec<Slot>,
    pub(super) roles: Vec<Role<'a>>,
    /// The guards, with each `and` taken apart.
    pub(super) conditions: Vec<Formula<'a>>,
    pub(super) equations: Vec<Equation<'a>>,
    pub(super) literals: Literals,
    /// The term that the right side is, which must have the type of the root.
    pub(super) survivor: Option<Slot>,
    /// The rule asks for known bits or ranges.
    pub(super) asks_for_bits: bool,
    /// The rule asks where a value comes from.
    pub(super) asks_for_origins: bool,
    /// Floats stand for real numbers.
    pub(super) is_real: bool,
}

impl<'a> Pattern<'a> {
    pub fn new(rules: &'a RuleSet, variant: &'a Variant) -> Self {
        let mut pattern = Self {
            rules,
            variant,
            class: (0..variant.slots).collect(),
            roles: vec![Role::Free; variant.slots],
            conditions: Vec::new(),
            equations: Vec::new(),
            literals: Literals::default(),
            survivor: None,
            asks_for_bits: false,
            asks_for_origins: false,
            is_real: rules.rules[variant.rule].fast_math,
        };
        for step in &variant.steps {
            if let Step::Same(a, b) = *step {
                let (a, b) = (pattern.class[a], pattern.class[b]);
                pattern.class.iter_mut().filter(|class| **class == a.max(b)).for_each(|class| *class = a.min(b));
            }
        }
        variant.steps.iter().for_each(|step| pattern.add_step(step));
        variant.guards.iter().for_each(|guard| pattern.add_guard(&guard.expr));
        if let Action::Replace(templates) = &variant.action {
            templates.iter().for_each(|template| pattern.note_template(template));
            pattern.survivor =
                if let [Template::Slot(slot)] = templates[..] { Some(pattern.class[slot]) } else { None };
        }
        pattern
    }

    /// Whether the left side has an op of this dialect.
    pub(super) fn uses(&self, dialect: &str) -> bool {
        self.variant.ops().any(|op| op.name.split('.').next() == Some(dialect))
    }

    fn add_step(&mut self, step: &'a Step) {
        let (slot, role) = match step {
            Step::Op(op) => (op.term, Role::Op(op)),
            Step::Constant(slot, literal) => {
                literal.iter().for_each(|literal| self.note_literal(literal));
                (*slot, Role::Constant(literal.as_ref()))
            }
            Step::Result { term, index, of } => (*term, Role::Result(*index as usize, self.class[*of])),
            Step::Parameter { term, body, index } => (*term, Role::Parameter(*index, *body)),
            Step::Same(..) | Step::Captured { .. } | Step::Join { .. } => return,
        };
        let known = &mut self.roles[self.class[slot]];
        if matches!(known, Role::Free | Role::Constant(None)) {
            *known = role;
        }
    }

    fn formula(&self, expr: &'a Expr) -> Formula<'a> {
        let mut formula = Formula { expr, slots: Vec::new(), constants: Vec::new() };
        expr.any(&mut |part| {
            match *part {
                Expr::Slot(slot) => formula.slots.push(self.class[slot]),
                Expr::Constant(slot) => formula.constants.push(self.class[slot]),
                _ => {}
            }
            false
        });
        formula
    }

    fn add_guard(&mut self, expr: &'a Expr) {
        match expr {
            Expr::And(parts) => return parts.iter().for_each(|part| self.add_guard(part)),
            Expr::Call(function, sides) if function.name() == Some("=") => {
                for (subject, value) in itertools::iproduct!(sides.iter(), sides.iter()) {
                    let value = self.formula(value);
                    let Some((slot, part)) = part(subject).filter(|_| !std::ptr::eq(subject, value.expr)) else {
                        continue;
                    };
                    self.equations.push(Equation { slot: self.class[slot], part, value });
                }
            }
            _ => {}
        }
        self.note_expr(expr);
        self.conditions.push(self.formula(expr));
    }

    fn note_literal(&mut self, literal: &Datum) {
        const LARGEST_SIZE: i128 = 4096;
        let literals = &mut self.literals;
        match literal {
            &Datum::Int(value) | &Datum::Bits(value, _) => {
                literals.numbers.push(Scalar::Int(value as i64));
                literals.sizes.extend((1..=LARGEST_SIZE).contains(&value).then_some(value as i64));
            }
            &Datum::Real(value) | &Datum::Float(value, _) => literals.numbers.push(Scalar::Float(value)),
            &Datum::Type(ty) => {
                literals.types.push(ty);
                literals.sizes.extend(ty.shape().unwrap_or_default());
            }
            Datum::Attr(attr) => literals.attributes.push(*attr),
            Datum::List(items) => items.iter().for_each(|item| self.note_literal(item)),
            _ => {}
        }
    }

    fn note_expr(&mut self, expr: &Expr) {
        expr.any(&mut |part| {
            match part {
                Expr::Literal(literal) => self.note_literal(literal),
                Expr::Call(function, arguments) if function.looks_at_values() => match function.name() {
                    Some(name) if ["known", "signed", "possible", "covers"].iter().any(|word| name.contains(word)) => {
                        self.asks_for_bits = true
                    }
                    _ => self.asks_for_origins |= !matches!(arguments[..], [Expr::Constant(_)]),
                },
                _ => {}
            }
            false
        });
    }

    fn note_template(&mut self, template: &Template) {
        match template {
            Template::Computed(expr) => self.note_expr(expr),
            Template::Constant { value, ty } => ty.iter().chain([value]).for_each(|expr| self.note_expr(expr)),
            Template::Op(op) => {
                op.computed.iter().map(|(.., expr)| expr).chain(&op.ty).for_each(|expr| self.note_expr(expr));
                op.inputs.into_iter().flatten().for_each(|&ty| self.note_literal(&Datum::Type(ty)));
                let yields = if let Some(BodyTemplate::New(_, yields)) = &op.body { &yields[..] } else { &[] };
                op.operands.iter().flatten().chain(yields).for_each(|inner| self.note_template(inner));
            }
            Template::Results(parts) => parts.iter().for_each(|inner| self.note_template(inner)),
            Template::Result(_, inner) | Template::Named(_, inner) | Template::Each(.., inner) => {
                self.note_template(inner)
            }
            _ => {}
        }
    }
}

/// The part of a slot that `expr` reads, if it does no more.
fn part(expr: &Expr) -> Option<(Slot, Part)> {
    let (name, arguments) = match expr {
        Expr::Slot(slot) => return Some((*slot, Part::Whole)),
        Expr::Constant(slot) => return Some((*slot, Part::Value)),
        Expr::Call(function, arguments) => (function.name()?, arguments),
        _ => return None,
    };
    let (slot, inner) = part(arguments.first()?)?;
    let part = match (name, inner, &arguments[1..]) {
        ("nth", Part::Whole, [Expr::Literal(position)]) => Part::Item(position.as_int()?),
        ("length", Part::Whole, _) => Part::Length,
        ("element-values" | "signed" | "unsigned", Part::Value, _) => Part::Value,
        ("type", Part::Whole, _) => Part::Type,
        ("element-type", Part::Whole | Part::Type, _) => Part::Element,
        ("rank", Part::Whole | Part::Type, _) => Part::Rank,
        ("shape", Part::Whole | Part::Type, _) => Part::Shape,
        _ => return None,
    };
    Some((slot, part))
}
