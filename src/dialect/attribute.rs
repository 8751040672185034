//! The attributes of described ops, and how their plain form relates to MLIR's generic form.

use itertools::Itertools;

use super::OpDef;
use crate::ir::{Attr, AttrKind, Dict, Name, Op, Spelling, Type};

/// What an attribute holds.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Any,
    Unit,
    /// A unit attribute that only promises something, so that dropping it is a refinement.
    Flag,
    Int(Type),
    String,
    /// A string that is written bare, out of these.
    Word(Vec<Name>),
    /// A string that is written as a symbol.
    SymbolName,
    Symbol,
    Type,
    /// `array<i64: …>`, with elements of this type.
    Ints(Type),
    /// For each result, the operand that it is tied to, or -1.
    Ties,
    /// An enumeration that is stored as its case's position.
    Numbered(Type, Vec<Name>),
    /// An enumeration that is stored as this text, with its case in place of the last `_`.
    Spelled(String, Vec<Name>),
    /// A set of promises, stored like [`Kind::Spelled`]. `none` is the empty set, and `fast` the full one.
    Flags(String, Vec<Name>),
    List(Box<Kind>),
    /// A list of integers that is stored as a field of the attribute with this name, whose text starts like this.
    Field(Name, String),
}

/// An attribute that is part of an op's meaning.
#[derive(Clone, Debug)]
pub(crate) struct AttrDef {
    pub name: Name,
    pub kind: Kind,
    pub optional: bool,
    /// The plain value that is left out.
    pub default: Option<Attr>,
    /// The custom form writes cases as strings.
    pub quoted: bool,
}

/// What stands in `text` where `template` has its last `_`.
fn filling<'a>(template: &str, text: &'a str) -> Option<&'a str> {
    let (before, after) = template.rsplit_once('_')?;
    Some(text.strip_prefix(before)?.strip_suffix(after)?.trim())
}

fn filled(template: &str, filling: &str) -> Option<Attr> {
    template.rsplit_once('_').map(|(before, after)| Attr::other(&format!("{before}{filling}{after}")))
}

fn other_text(attr: Attr) -> Option<&'static str> {
    if let AttrKind::Other(text, None) = attr.kind() { Some(text) } else { None }
}

impl Kind {
    pub fn cases(&self) -> &[Name] {
        match self {
            Self::Word(cases) | Self::Numbered(_, cases) | Self::Spelled(_, cases) | Self::Flags(_, cases) => cases,
            Self::List(item) => item.cases(),
            _ => &[],
        }
    }

    /// Whether a rule may drop an attribute of this kind without naming it.
    pub fn is_droppable(&self) -> bool {
        matches!(self, Self::Flag | Self::Flags(..))
    }

    /// The plain value of the case `word`.
    pub fn case(&self, word: &str) -> Option<Attr> {
        let case = *self.cases().iter().find(|case| **case == word)?;
        Some(if matches!(self, Self::Word(_)) { Attr::string(word) } else { Attr::new(AttrKind::Keyword(case)) })
    }

    /// The plain value of a set of flags.
    pub fn flag_set(&self, words: &[&str]) -> Option<Attr> {
        let known = |word: &&str| matches!(*word, "none" | "fast") || self.cases().iter().any(|case| case == word);
        let present = self.cases().iter().filter(|case| words.contains(&"fast") || words.contains(&case.as_str()));
        words.iter().all(known).then(|| Attr::array(present.map(|&case| Attr::new(AttrKind::Keyword(case)))))
    }

    /// The words that spell a plain set of flags.
    pub fn flag_words(&self, plain: Attr) -> Option<String> {
        let words: Vec<_> = plain.as_array()?.iter().map(|flag| flag.as_str()).collect::<Option<_>>()?;
        let is_fast = words.len() == self.cases().len() && words.contains(&"afn");
        Some(if is_fast { "fast".into() } else { words.join(", ") })
    }

    /// The plain form of a generic value. `None` if it is not of this kind.
    pub fn decode(&self, stored: Attr) -> Option<Attr> {
        match self {
            Self::Any => Some(stored),
            Self::Unit | Self::Flag => (*stored.kind() == AttrKind::Unit).then_some(stored),
            Self::Int(ty) => (stored.ty() == Some(*ty) && stored.as_i64().is_some()).then_some(stored),
            Self::String | Self::SymbolName => matches!(stored.kind(), AttrKind::String(_)).then_some(stored),
            Self::Word(_) => self.case(stored.as_str()?),
            Self::Symbol => stored.as_symbol().map(|_| stored),
            Self::Type => stored.as_type().map(|_| stored),
            Self::Ints(_) | Self::Ties | Self::Field(..) => stored.as_ints().map(Attr::ints),
            Self::Numbered(_, cases) => self.case(cases.get(usize::try_from(stored.as_i64()?).ok()?)?),
            Self::Spelled(template, _) => {
                self.case(stored.as_str().or_else(|| filling(template, other_text(stored)?))?)
            }
            Self::Flags(template, _) => {
                self.flag_set(&filling(template, other_text(stored)?)?.split(',').map(str::trim).collect_vec())
            }
            Self::List(item) => {
                stored.as_array()?.iter().map(|&one| item.decode(one)).collect::<Option<Vec<_>>>().map(Attr::array)
            }
        }
    }

    /// The generic form of a plain value.
    pub fn encode(&self, plain: Attr) -> Option<Attr> {
        let ints = |ty| Some(plain.as_ints()?.into_iter().map(|value| Attr::int(value.into(), ty)).collect());
        match self {
            Self::Ints(ty) => Some(Attr::new(AttrKind::DenseArray(*ty, ints(*ty)?))),
            Self::Ties => Some(Attr::new(AttrKind::Array(ints(Type::index())?))),
            Self::Numbered(ty, cases) => {
                Some(Attr::int(cases.iter().position(|case| Some(case.as_str()) == plain.as_str())? as i128, *ty))
            }
            Self::Spelled(template, _) => filled(template, plain.as_str()?),
            Self::Flags(template, _) => filled(template, &self.flag_words(plain)?),
            Self::List(item) => {
                plain.as_array()?.iter().map(|&one| item.encode(one)).collect::<Option<Vec<_>>>().map(Attr::array)
            }
            _ => Some(plain),
        }
    }
}

impl AttrDef {
    /// Whether `plain` says no more than the attribute's absence.
    pub fn is_default(&self, plain: Attr) -> bool {
        match self.kind {
            Kind::Flags(..) | Kind::Field(..) => plain.as_array().is_some_and(<[_]>::is_empty),
            Kind::Ties => plain.as_array().is_some_and(|ties| ties.iter().all(|tie| tie.as_i64() == Some(-1))),
            _ => self.default == Some(plain),
        }
    }

    /// What the attribute's absence stands for.
    pub fn implied(&self) -> Option<Attr> {
        matches!(self.kind, Kind::Flags(..) | Kind::Field(..)).then(|| Attr::array([])).or(self.default)
    }
}

impl OpDef {
    /// If `key` is one of the op's own attributes, adds its plain form to `props` and says `Some(true)`.
    /// `None` if the value is not what the description allows.
    pub fn absorb(&self, key: Name, stored: Attr, props: &mut Vec<(Name, Attr)>) -> Option<bool> {
        if let Some(attribute) = self.attribute(key) {
            let plain = attribute.kind.decode(stored)?;
            props.extend((!attribute.is_default(plain)).then_some((key, plain)));
        } else if key == Op::SEGMENTS && self.has_segments() {
            props.push((key, Attr::ints(stored.as_ints()?)));
        } else if let Some(prefix) = self.record_prefix(key) {
            let fields = other_text(stored)?.strip_prefix(prefix)?.strip_prefix('<')?.strip_suffix('>')?;
            let fields = crate::syntax::read_attr(&format!("{{{fields}}}"), &[]).ok()?.as_dict()?;
            return fields
                .entries()
                .iter()
                .all(|&(key, value)| self.absorb(key, value, props) == Some(true))
                .then_some(true);
        } else {
            return Some(false);
        }
        Some(true)
    }

    fn record_prefix(&self, key: Name) -> Option<&str> {
        self.attributes.iter().find_map(|attribute| match &attribute.kind {
            Kind::Field(record, prefix) if *record == key => Some(prefix.as_str()),
            _ => None,
        })
    }

    /// The generic form of all of an op's properties.
    pub fn generic_props(&self, props: Dict) -> Dict {
        let mut stored = Vec::new();
        for &(key, plain) in props.entries().iter().filter(|(key, _)| self.attribute(*key).is_none()) {
            let kind = if key == Op::SEGMENTS { Kind::Ints(Type::int(32)) } else { Kind::Any };
            stored.push((key, kind.encode(plain).unwrap_or(plain)));
        }
        for attribute in self.attributes.iter() {
            // MLIR fills in a default that is a dialect's own attribute.
            let default = attribute.default.filter(|&default| other_text(default).is_none());
            match (&attribute.kind, props.find(attribute.name).or(default)) {
                (Kind::Field(record, prefix), _) => stored.push((*record, self.record(*record, prefix, props))),
                (kind, Some(plain)) => stored.push((attribute.name, kind.encode(plain).unwrap_or(plain))),
                (_, None) => {}
            }
        }
        // Comparing is cheaper than interning.
        stored.sort_by_key(|(key, _)| *key);
        if stored == props.entries() { props } else { Dict::from_entries(&mut stored) }
    }

    fn record(&self, name: Name, prefix: &str, props: Dict) -> Attr {
        let fields = self
            .attributes
            .iter()
            .filter(|attribute| matches!(attribute.kind, Kind::Field(record, _) if record == name));
        let mut fields = fields.filter_map(|field| Some(format!("{} = {}", field.name, props.find(field.name)?)));
        Attr::new(AttrKind::Other(Spelling(format!("{prefix}<{}>", fields.join(", ")).into()), None))
    }
}
