//! The `:syntax` of an op, in the notation of MLIR's `assemblyFormat`.

use std::iter::Peekable;

use super::OpDef;
use crate::source::sexp::Sexp;
use crate::source::{Diagnostic, Result, did_you_mean};

/// One piece of a custom form. Numbers are positions in the lists of an [`OpDef`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Element {
    Literal(Box<str>),
    /// Forces a space before the next piece, or forbids one.
    Space(bool),
    Operands(usize),
    Attribute(usize),
    Regions(usize),
    Successors(usize),
    Types(Target),
    /// `(inputs) -> results`.
    FunctionalType(Target, Target),
    /// `{…}` with the annotations, and the properties that no other piece writes.
    AttrDict {
        keyword: bool,
    },
    /// The properties that no other piece writes, in `<…>` or in `{…}`.
    PropDict {
        angled: bool,
    },
    /// Pieces that are present when the one at `anchor` has something to say.
    Optional {
        items: Vec<Element>,
        anchor: usize,
    },
    Custom(Hook, Vec<Element>),
}

/// The values whose types a piece gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    Operands(usize),
    Results(usize),
    AllOperands,
    AllResults,
}

/// Declares the forms that Rust reads, each with the arguments that it takes: `o`perands, `a`ttribute or `t`ypes.
macro_rules! hooks {
    ($($(#[$doc:meta])* $name:ident $arguments:literal,)*) => {
        /// A form that no format can express.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Hook { $($(#[$doc])* $name,)* }
        const HOOKS: &[(&str, Hook, &str)] = &[$((stringify!($name), Hook::$name, $arguments),)*];
    };
}

hooks! {
    /// `(%a: T {…}, …) -> results attributes {…} { body }`.
    Function "",
    /// `: type`, `= value`, or both.
    TypeOrValue "aa",
    /// `[1, %n]`.
    DynamicIndexList "oa",
    /// `T`, or `(A, B) -> T` where they differ.
    SameOrFunctionalType "",
    /// `P, T`, or `(P, A, B) -> T`.
    SelectType "",
    /// `T`, or `P, T`.
    ConditionType "",
    /// `(T{%d}) -> (%tied, T{%d})`, over arguments, their dimensions, those of the results, and the ties.
    ShapedFunctionType "oooa",
    /// The same with no dimensions.
    TiedFunctionType "oa",
    /// `%target as T`, or `T`.
    TiedResult "o",
    /// `%a : T{%d}, …`.
    ShapedOperands "oo",
    /// `E as T`, or `T` where the encoding is the type.
    TypeAlias "at",
    /// `@a`, or `{@a, @b}`.
    EntryPoints "a",
    /// `[start:limit:stride, …]`.
    SliceRanges "aaa",
    /// `[b, 0, f]x[0, i, o]->[b, 0, f], window = {…}`.
    ConvolutionWindow "",
    SwitchCases "",
    IndexSwitchCases "",
    ForLoop "",
    ForallLoop "",
    ParallelLoop "",
    WhileLoop "",
    StablehloWhile "",
    StablehloReduce "",
    /// `{ op }` ahead of the operands of `linalg.map` or `linalg.reduce`.
    PayloadOp "",
    /// Their body, where no payload op stands for it.
    PayloadBody "",
}

impl Element {
    /// This piece and those inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Element)) {
        visit(self);
        if let Self::Optional { items, .. } | Self::Custom(_, items) = self {
            items.iter().for_each(|item| item.visit(visit));
        }
    }
}

/// Splits a format into backquoted literals, words and punctuation.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let in_word = |next: char| next.is_alphanumeric() || "$_-.".contains(next);
        let length = match text.chars().next()? {
            '`' => text[1..].find('`').map_or(text.len(), |inner| inner + 2),
            first if in_word(first) => text.find(|next| !in_word(next)).unwrap_or(text.len()),
            first => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

struct FormatReader<'a, I: Iterator> {
    tokens: Peekable<I>,
    def: &'a OpDef,
    place: &'a Sexp,
    in_group: bool,
}

pub(super) fn read(place: &Sexp, def: &OpDef) -> Result<Vec<Element>> {
    let tokens = tokens(place.expect_atom("a format in quotes")?).peekable();
    let (mut reader, mut elements) = (FormatReader { tokens, def, place, in_group: false }, Vec::new());
    while reader.tokens.peek().is_some() {
        elements.push(reader.element()?);
    }
    let (mut written, mut has_hook) = (Vec::new(), false);
    for element in &elements {
        element.visit(&mut |piece| match piece {
            Element::Operands(group) => written.push(*group),
            Element::Custom(..) => has_hook = true,
            _ => {}
        });
    }
    match (0..def.operands.len()).find(|group| !has_hook && !written.contains(group)) {
        Some(group) => Err(reader.error(&format!("`${}` is missing", def.operands[group].name))),
        None => Ok(elements),
    }
}

impl<'a, I: Iterator<Item = &'a str>> FormatReader<'a, I> {
    fn error(&self, message: &str) -> Diagnostic {
        self.place.error(format!("in this syntax, {message}"))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(&format!("a `{token}` is missing"))) }
    }

    fn next(&mut self) -> Result<&'a str> {
        self.tokens.next().ok_or_else(|| self.error("the end comes too soon"))
    }

    fn element(&mut self) -> Result<Element> {
        const DIRECTIVES: [&str; 7] =
            ["attr-dict", "attr-dict-with-keyword", "prop-dict", "inherent-dict", "type", "functional-type", "custom"];
        Ok(match self.next()? {
            "``" => Element::Space(false),
            "` `" => Element::Space(true),
            "attr-dict" => Element::AttrDict { keyword: false },
            "attr-dict-with-keyword" => Element::AttrDict { keyword: true },
            "prop-dict" => Element::PropDict { angled: true },
            "inherent-dict" => Element::PropDict { angled: false },
            "type" => Element::Types(self.target("(", ")")?),
            "functional-type" => Element::FunctionalType(self.target("(", ",")?, self.target("", ")")?),
            "custom" if !self.in_group => self.custom()?,
            "(" if !self.in_group => self.optional()?,
            "(" | "custom" => return Err(self.error("a group cannot hold another, or a `custom`")),
            token if token.starts_with('$') => self.variable(&token[1..])?,
            token => match token.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
                Some(literal) if !literal.contains(char::is_whitespace) => Element::Literal(literal.into()),
                _ => {
                    return Err(self.error(&format!(
                        "{token} is neither one token in backquotes nor a directive{}",
                        did_you_mean(token, DIRECTIVES)
                    )));
                }
            },
        })
    }

    fn variable(&self, name: &str) -> Result<Element> {
        let def = self.def;
        let among = |groups: &[super::Group]| groups.iter().position(|group| group.name == name);
        let attribute = def.attributes.iter().position(|attribute| attribute.name == name);
        let found = among(&def.operands).map(Element::Operands).or(attribute.map(Element::Attribute));
        found
            .or(among(&def.regions).map(Element::Regions))
            .or(among(&def.successors).map(Element::Successors))
            .ok_or_else(|| {
                let names = def
                    .operands
                    .iter()
                    .map(|group| group.name)
                    .chain(def.attributes.iter().map(|attribute| attribute.name));
                self.error(&format!("`${name}` names nothing{}", did_you_mean(name, names.map(|name| name.as_str()))))
            })
    }

    fn target(&mut self, open: &str, close: &str) -> Result<Target> {
        if !open.is_empty() {
            self.expect(open)?;
        }
        let token = self.next()?;
        let among = |groups: &[super::Group]| {
            groups.iter().position(|group| token.strip_prefix('$') == Some(group.name.as_str()))
        };
        let target = match token {
            "operands" => Some(Target::AllOperands),
            "results" => Some(Target::AllResults),
            _ => among(&self.def.operands).map(Target::Operands).or(among(&self.def.results).map(Target::Results)),
        };
        self.expect(close)?;
        target.ok_or_else(|| self.error(&format!("`{token}` is not an operand or a result")))
    }

    fn optional(&mut self) -> Result<Element> {
        let (mut items, mut anchor) = (Vec::new(), None);
        self.in_group = true;
        while !self.eat(")") {
            items.push(self.element()?);
            if self.eat("^") {
                anchor = Some(items.len() - 1);
            }
        }
        self.in_group = false;
        self.expect("?")?;
        Ok(Element::Optional {
            items,
            anchor: anchor.ok_or_else(|| self.error("an optional group needs a `^` after one piece"))?,
        })
    }

    fn custom(&mut self) -> Result<Element> {
        self.expect("<")?;
        let name = self.next()?;
        let Some(&(_, hook, expected)) = HOOKS.iter().find(|(known, ..)| *known == name) else {
            return Err(self.error(&format!(
                "`{name}` is not a custom form{}",
                did_you_mean(name, HOOKS.iter().map(|hook| hook.0))
            )));
        };
        self.expect(">")?;
        let mut arguments = Vec::new();
        self.in_group = true;
        if !expected.is_empty() && self.eat("(") {
            while !self.eat(")") {
                arguments.push(self.element()?);
                self.eat(",");
            }
        }
        self.in_group = false;
        let letter = |argument: &Element| match argument {
            Element::Operands(_) => 'o',
            Element::Attribute(_) => 'a',
            Element::Types(Target::Operands(_) | Target::Results(_)) => 't',
            _ => '?',
        };
        if !arguments.iter().map(letter).eq(expected.chars()) {
            return Err(self.error(&format!("`{name}` has the wrong arguments")));
        }
        Ok(Element::Custom(hook, arguments))
    }
}
