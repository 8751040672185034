//! Drawing the attributes of one op, within what its pattern and the rule's equations allow.

use super::draft::Draft;
use super::pattern::Part;
use crate::dialect::{AttrDef, Group, Kind, TypeExpr};
use crate::ir::{Attr, Dict, Name, Type};
use crate::rule::{AttrPattern, Bound, Datum};

impl Draft<'_, '_, '_> {
    /// Sets an attribute to `proposal`, or to as much of it as the pattern allows, and gives the outcome.
    pub fn attribute(&mut self, name: &str, proposal: Datum) -> Option<Datum> {
        let (name, def) = (Name::new(name), self.def);
        let described = def.attribute(name);
        let kind = described.map_or(&Kind::Any, |attribute| &attribute.kind);
        let implied = described.and_then(AttrDef::implied);
        let test = self.pattern.attributes.iter().find(|(named, _)| *named == name).map(|(_, test)| *test);
        let may_differ = self.pattern.kept || self.pattern.rest.is_some() || kind.is_droppable();
        let plain = match test {
            Some(AttrPattern::Is(plain)) => plain,
            Some(AttrPattern::Bind(slot)) => self.solved(slot, proposal)?.to_attribute(kind)?,
            None if may_differ => proposal.to_attribute(kind)?,
            None => None,
        };
        if let Some(AttrPattern::Bind(slot)) = test {
            self.sketch.fill(slot, plain.or(implied).map_or(Bound::Absent, Bound::Attr), self.node);
        }
        self.attributes.retain(|(other, _)| *other != name);
        self.attributes.push((name, plain.filter(|&plain| !described.is_some_and(|known| known.is_default(plain)))));
        Some(plain.or(implied).map_or(Datum::Absent, Datum::of_attribute))
    }

    fn solved(&self, slot: usize, mut value: Datum) -> Option<Datum> {
        const LONGEST: usize = 64;
        for (part, solution) in self.sketch.solve(slot, self.guess) {
            let mut items = value.as_list().unwrap_or_default().to_vec();
            match part {
                Part::Whole => return Some(solution),
                Part::Length => {
                    let length = solution.as_index().filter(|&length| length <= LONGEST)?;
                    items.resize(length, items.last().cloned().unwrap_or(Datum::Int(0)))
                }
                Part::Item(at) => {
                    let at = usize::try_from(if at < 0 { at + items.len() as i128 } else { at }).ok()?;
                    *items.get_mut(at)? = solution;
                }
                _ => continue,
            }
            value = items.into_iter().collect();
        }
        Some(value)
    }

    pub fn sizes(&mut self, name: &str, proposal: impl IntoIterator<Item = i64>) -> Option<Vec<i64>> {
        self.attribute(name, Datum::ints(proposal)?)?.as_sizes()
    }

    pub fn dims(&mut self, name: &str, proposal: impl IntoIterator<Item = usize>) -> Option<Vec<usize>> {
        self.attribute(name, Datum::ints(proposal)?)?.as_indices()
    }

    /// Sets an attribute that names one of `rank` dimensions.
    pub fn axis(&mut self, name: &str, rank: usize) -> Option<usize> {
        let proposal = Datum::Int(self.chooser.below(rank) as i128);
        self.attribute(name, proposal)?.as_index().filter(|&axis| axis < rank)
    }

    pub fn props(&self) -> Dict {
        let is_property = |name| self.def.attribute(name).is_some();
        self.attributes.iter().filter_map(|&(name, plain)| Some((name, plain.filter(|_| is_property(name))?))).collect()
    }

    /// A value of an attribute about which only its kind is known.
    fn any_value(&mut self, kind: &Kind) -> Option<Datum> {
        let first = self.groups.iter().flatten().flatten().next().copied().unwrap_or(self.result);
        let rank = first.shape().map_or(0, <[_]>::len);
        let (literals, chooser) = (&self.sketch.pattern.literals, &mut *self.chooser);
        Some(match kind {
            Kind::Unit | Kind::Flag => Datum::Bool(chooser.one_in(2)),
            Kind::Flags(_, cases) => {
                let odds = chooser.pick(&[2, 4, 1]);
                cases.iter().filter(|_| chooser.one_in(odds)).map(|case| Datum::Attr(Attr::keyword(case))).collect()
            }
            Kind::Word(cases) | Kind::Numbered(_, cases) | Kind::Spelled(_, cases) => {
                Datum::Attr(kind.case(&chooser.pick_any(cases)?)?)
            }
            Kind::Int(_) => Datum::Int(match chooser.below(4) {
                0 | 1 => chooser.below(rank.max(2)) as i128,
                2 => chooser.pick(&[-1, 1, 2, 3, -2, 7]),
                _ => chooser.pick_any(&literals.sizes).unwrap_or(4) as i128 + chooser.pick(&[0, 0, 1, -1]),
            }),
            Kind::Ints(_) | Kind::Field(..) => match chooser.below(4) {
                0 | 1 => {
                    let count = chooser.below(rank + 1);
                    Datum::ints(chooser.subset(rank, count))?
                }
                2 => Datum::ints(chooser.permutation(rank))?,
                _ => Datum::ints((0..chooser.pick(&[1, rank, rank])).map(|_| chooser.pick(&[0, 1, 2, -1])))?,
            },
            Kind::Symbol => Datum::Attr(Attr::symbol(Name::new(chooser.pick(&["first", "second"])))),
            Kind::Type => Datum::Type(self.result),
            Kind::Ties => Datum::Absent,
            Kind::List(item) if let Kind::Int(ty) = **item => self.any_value(&Kind::Ints(ty))?,
            Kind::List(item) => {
                let count = if matches!(**item, Kind::Symbol) { 1 } else { chooser.pick(&[2, 1, rank]) };
                (0..count).map(|_| self.any_value(item)).collect::<Option<_>>()?
            }
            Kind::String | Kind::SymbolName => {
                let named = chooser.pick_any(&literals.attributes).filter(|_| !chooser.one_in(4));
                Datum::Attr(named.unwrap_or(Attr::string("text")))
            }
            _ => match chooser.pick_any(&literals.attributes).filter(|_| chooser.one_in(2)) {
                Some(named) => Datum::Attr(named),
                None if chooser.one_in(3) => self.any_value(&Kind::Ints(Type::int(64)))?,
                None if chooser.one_in(2) => self.any_value(&Kind::Int(Type::int(64)))?,
                None => Datum::Attr(self.sketch.palette.constant(self.result.element(), false, chooser)?),
            },
        })
    }

    /// Draws the attributes that no recipe did.
    pub fn other_attributes(&mut self) -> Option<()> {
        let (def, pattern) = (self.def, self.pattern);
        let is_named = |name| pattern.attributes.iter().any(|(named, _)| *named == name);
        let shared = pattern.rest.and_then(|slot| self.sketch.solve(slot, self.guess).next());
        let shared = shared.and_then(|(_, rest)| if let Datum::Attr(rest) = rest { rest.as_dict() } else { None });
        for attribute in def.attributes.iter() {
            if self.attributes.iter().any(|(name, _)| *name == attribute.name) {
                continue;
            }
            let is_constant =
                |result: &Group| matches!(result.ty, Some(TypeExpr::OfAttribute(own)) if own == attribute.name);
            let is_present = match &attribute.kind {
                _ if !attribute.optional => true,
                kind if kind.is_droppable() => is_named(attribute.name) || self.sketch.palette.has_flags,
                // The interpreter gives no meaning to a value that is made up.
                Kind::Any | Kind::Ints(_) if attribute.default.is_some() || !is_named(attribute.name) => false,
                _ => self.chooser.one_in(if is_named(attribute.name) { 2 } else { 4 }),
            };
            let proposal = match shared.filter(|_| !is_named(attribute.name)) {
                Some(shared) => shared.find(attribute.name).map_or(Datum::Absent, Datum::of_attribute),
                None if def.results.iter().any(is_constant) => {
                    Datum::Attr(self.sketch.palette.constant(self.result, false, self.chooser)?)
                }
                None if is_present => self.any_value(&attribute.kind)?,
                None => Datum::Absent,
            };
            self.attribute(&attribute.name, proposal)?;
        }
        for (name, _) in pattern.attributes.iter().filter(|(name, _)| def.attribute(*name).is_none()) {
            let proposal = if self.chooser.one_in(2) { self.any_value(&Kind::String)? } else { Datum::Absent };
            self.attribute(name, proposal)?;
        }
        if let Some(slot) = pattern.rest {
            self.sketch.fill(slot, Bound::Attr(self.props().filter(|name| !is_named(name)).into()), self.node);
        }
        Some(())
    }
}
