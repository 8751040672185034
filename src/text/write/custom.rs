//! Printing an op by the format in its description.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;

use super::Printer;
use super::function::SIGNATURE_PROPS;
use crate::dialect::{Element, Hook, Kind, OpDef, Ranges, Target};
use crate::ir::{Attr, Dict, Name, Op, Region, SymbolName, Value};

/// What an op's format is able to write.
#[derive(Default)]
pub(super) struct Format<'a> {
    /// The properties that have a piece of their own.
    written: Vec<Name>,
    hooks: Vec<(Hook, &'a [Element])>,
    has_attr_dict: bool,
    /// If it has a `prop-dict`, whether that is in `<…>`.
    prop_dict: Option<bool>,
}

impl<'a> Format<'a> {
    fn of(def: &'a OpDef) -> Self {
        let mut format = Self { written: vec![Op::SEGMENTS.into()], ..Self::default() };
        for element in def.syntax.as_deref().unwrap_or_default() {
            element.visit(&mut |piece| match piece {
                Element::Attribute(index) => format.written.push(def.attributes[*index].name),
                Element::AttrDict { .. } => format.has_attr_dict = true,
                Element::PropDict { angled } => format.prop_dict = Some(*angled),
                Element::Custom(hook, arguments) => {
                    format.hooks.push((*hook, arguments));
                    format.has_attr_dict |= matches!(hook, Hook::Function | Hook::StablehloReduce);
                    format
                        .written
                        .extend(SIGNATURE_PROPS.iter().filter(|_| *hook == Hook::Function).map(|key| Name::new(key)));
                }
                _ => {}
            });
        }
        format
    }

    fn leftover(&self, op: &Op) -> impl Iterator<Item = &'static (Name, Attr)> {
        op.props().entries().iter().filter(|(key, _)| !self.written.contains(key))
    }

    /// The properties that no piece writes, as a dictionary spells them.
    fn leftover_props(&self, op: &Op, def: &OpDef) -> Dict {
        let spelled = |&(key, plain): &(Name, Attr)| match def.attribute(key) {
            Some(attribute) if attribute.quoted => (key, quoted(plain)),
            attribute => (key, attribute.and_then(|attribute| attribute.kind.encode(plain)).unwrap_or(plain)),
        };
        let mut leftover = self.leftover(op).peekable();
        if leftover.peek().is_none() { Dict::default() } else { leftover.map(spelled).collect() }
    }
}

/// An op being printed, and where its text has got to.
pub(super) struct Subject<'a> {
    pub op: &'a Op,
    pub def: &'a OpDef,
    format: Rc<Format<'a>>,
    leftover_props: Dict,
    operand_ranges: Option<Ranges>,
    /// The next piece may have a space before it.
    spaced: bool,
    after_punctuation: bool,
}

impl<'a> Subject<'a> {
    fn part<T>(all: &'a [T], ranges: Option<impl AsRef<[std::ops::Range<usize>]>>, group: usize) -> &'a [T] {
        ranges.map_or(&[], |ranges| &all[ranges.as_ref()[group].clone()])
    }

    pub fn operands(&self, group: usize) -> &'a [Value] {
        Self::part(self.op.operands(), self.operand_ranges.as_ref(), group)
    }

    pub fn values(&self, target: Target) -> &'a [Value] {
        match target {
            Target::Operands(group) => self.operands(group),
            Target::Results(_) if self.def.results.len() == 1 => self.op.results(),
            Target::Results(group) => {
                Self::part(self.op.results(), self.def.result_ranges(self.op.results().len()), group)
            }
            Target::AllOperands => self.op.operands(),
            Target::AllResults => self.op.results(),
        }
    }

    fn regions(&self, group: usize) -> &'a [Region] {
        Self::part(self.op.regions(), self.def.region_ranges(self.op.regions().len()), group)
    }

    fn successors(&self, group: usize) -> &'a [Name] {
        Self::part(self.op.successors(), self.def.successor_ranges(self.op.successors().len()), group)
    }

    pub fn attribute(&self, index: usize) -> Option<Attr> {
        self.op.props().find(self.def.attributes[index].name)
    }
}

fn quoted(plain: Attr) -> Attr {
    match plain.as_array() {
        Some(items) => Attr::array(items.iter().map(|&item| quoted(item))),
        None => plain.as_str().map_or(plain, Attr::string),
    }
}

/// Displays a plain attribute as a custom form writes it.
fn spelled(kind: &Kind, plain: Attr) -> impl fmt::Display {
    fmt::from_fn(move |f| match (kind, plain.as_str(), plain.as_array()) {
        (Kind::Word(_), Some(word), _) => f.write_str(word),
        (Kind::SymbolName, Some(name), _) => write!(f, "@{}", SymbolName(name)),
        (Kind::Flags(..), ..) => f.write_str(&kind.flag_words(plain).unwrap_or_default()),
        (Kind::List(item), _, Some(items)) => {
            write!(f, "[{}]", items.iter().map(|&one| spelled(item, one).to_string()).format(", "))
        }
        (Kind::Int(_), ..) => write!(f, "{}", plain.literal()),
        _ => fmt::Display::fmt(&plain, f),
    })
}

impl<'a> Printer<'a> {
    /// `None` if the op has no custom form that the reader of the input is sure to accept.
    pub(super) fn subject(&mut self, op: &'a Op, def: &'a OpDef) -> Option<Subject<'a>> {
        let format = self.formats.entry(def.name).or_insert_with(|| Format::of(def).into()).clone();
        let is_spelling_unknown = format.prop_dict == Some(true) && !self.layout.angled_props.contains_key(&def.name);
        if is_spelling_unknown && format.leftover(op).next().is_some() {
            return None;
        }
        let (leftover_props, operand_ranges) =
            (format.leftover_props(op, def), def.operand_ranges(op.operands().len(), op.props()));
        let subject =
            Subject { op, def, format, leftover_props, operand_ranges, spaced: true, after_punctuation: false };
        self.can_print_custom(&subject).then_some(subject)
    }

    /// Whether the format can say all that the op holds.
    fn can_print_custom(&self, subject: &Subject) -> bool {
        let Subject { op, def, format, leftover_props, .. } = subject;
        let is_declared = |(key, _): &(Name, Attr)| def.attribute(*key).is_some();
        def.syntax.is_some()
            && leftover_props.entries().iter().all(is_declared)
            && (op.attrs().is_empty() && leftover_props.is_empty() || format.has_attr_dict)
            && format.hooks.iter().all(|(hook, arguments)| self.can_print_hook(subject, *hook, arguments))
    }

    pub(super) fn may_omit_dialect(&self, op: &Op) -> bool {
        self.in_func && op.name().starts_with("func.") && !op.is("func.func")
            || op.name() == "builtin.func"
            || self.dialects.is_bare(op.name())
    }

    pub(super) fn custom_op(&mut self, mut subject: Subject<'a>) {
        let (name, syntax) = (subject.op.name().as_str(), subject.def.syntax.as_deref().unwrap_or_default());
        self.out.text(if self.may_omit_dialect(subject.op) {
            name.split_once('.').map_or(name, |(_, short)| short)
        } else {
            name
        });
        self.elements(&mut subject, syntax);
    }

    /// Starts a piece that is not a literal.
    pub(super) fn space(&mut self, subject: &mut Subject) {
        self.out.text(if subject.spaced { " " } else { "" });
        (subject.spaced, subject.after_punctuation) = (true, false);
    }

    fn literal(&mut self, subject: &mut Subject, token: &str) {
        let hugs = token.len() == 1 && if subject.after_punctuation { ">)}]," } else { "<>(){}[]," }.contains(token);
        subject.spaced &= !hugs;
        self.space(subject);
        self.out.text(token);
        subject.spaced = !matches!(token, "<" | "(" | "{" | "[");
        subject.after_punctuation = !token.starts_with(|first: char| first.is_alphabetic() || first == '_');
    }

    /// What the `attr-dict` of the op's format holds.
    pub(super) fn attr_dict(&self, subject: &Subject) -> Dict {
        let is_apart = |angled: bool| !angled || self.layout.angled_props.get(&subject.def.name) == Some(&true);
        let props = subject.leftover_props;
        if props.is_empty() || subject.format.prop_dict.is_some_and(is_apart) {
            return subject.op.attrs();
        }
        props.entries().iter().chain(subject.op.attrs().entries()).copied().collect()
    }

    fn has_content(&self, subject: &Subject, element: &Element) -> bool {
        match element {
            Element::Operands(group) => !subject.operands(*group).is_empty(),
            Element::Attribute(index) => subject.attribute(*index).is_some(),
            Element::Regions(group) => subject.regions(*group).iter().any(|region| !region.blocks.is_empty()),
            Element::Successors(group) => !subject.successors(*group).is_empty(),
            Element::Types(target) => !subject.values(*target).is_empty(),
            Element::AttrDict { .. } => !self.attr_dict(subject).is_empty(),
            Element::PropDict { angled } => {
                !subject.leftover_props.is_empty()
                    && (!angled || self.layout.angled_props.get(&subject.def.name) == Some(&true))
            }
            _ => true,
        }
    }

    fn elements(&mut self, subject: &mut Subject<'a>, elements: &[Element]) {
        for (position, element) in elements.iter().enumerate() {
            match element {
                Element::Literal(token) => self.literal(subject, token),
                Element::Space(wanted) => {
                    self.out.text(if *wanted { " " } else { "" });
                    subject.spaced = false;
                }
                Element::Optional { items, anchor } if self.has_content(subject, &items[*anchor]) => {
                    self.elements(subject, items)
                }
                Element::Optional { .. } => {}
                Element::Attribute(index) => {
                    let attribute = &subject.def.attributes[*index];
                    let plain = subject.attribute(*index).or(attribute.implied());
                    if let Some(plain) = plain.filter(|_| !matches!(attribute.kind, Kind::Unit | Kind::Flag)) {
                        self.space(subject);
                        write!(self.out, "{}", spelled(&attribute.kind, plain));
                    }
                }
                Element::Custom(hook, arguments) => self.hook(subject, *hook, arguments),
                _ if self.has_content(subject, element) => {
                    self.space(subject);
                    let after_arrow =
                        position > 0 && matches!(&elements[position - 1], Element::Literal(token) if &**token == "->");
                    self.piece(subject, element, after_arrow);
                }
                _ => {}
            }
        }
    }

    fn piece(&mut self, subject: &Subject<'a>, element: &Element, after_arrow: bool) {
        match *element {
            Element::Operands(group) => self.values("", subject.operands(group), ""),
            Element::Types(target) => {
                let values = subject.values(target);
                let (open, close) = if after_arrow && (values.len() > 1 || values[0].ty.signature().is_some()) {
                    ("(", ")")
                } else {
                    ("", "")
                };
                self.types_of(open, values, close);
            }
            Element::FunctionalType(inputs, results) => {
                self.functional_type(subject.values(inputs), subject.values(results))
            }
            Element::Successors(group) => {
                self.list("", subject.successors(group), "", |printer, label| write!(printer.out, "^{label}"))
            }
            Element::Regions(group) => self.list("", subject.regions(group), "", |printer, region| {
                printer.region_of(
                    subject.op,
                    region,
                    None,
                    region.blocks.first().is_some_and(|entry| !entry.args.is_empty()),
                );
            }),
            Element::AttrDict { keyword } => {
                self.dict(if keyword { "attributes " } else { "" }, self.attr_dict(subject))
            }
            Element::PropDict { angled } => {
                let text = subject.leftover_props.to_string();
                if angled { write!(self.out, "<{}>", &text[1..text.len() - 1]) } else { self.out.text(&text) }
            }
            _ => {}
        }
    }
}
