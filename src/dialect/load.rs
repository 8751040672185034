//! Reading the `(op …)` forms of a description file.

use bitflags::Flags;

use super::definition::Parameters;
use super::typing::MAX_TYPE_VARS;
use super::{Arity, AttrDef, Dialects, Group, Kind, OpDef, TypeClass, TypeExpr, format};
use crate::ir::{Attr, Name, Type};
use crate::source::Result;
use crate::source::sexp::{Arguments, Sexp};
use crate::syntax::{read_attr, read_type};

const KEYS: &[&str] = &[
    "operands",
    "results",
    "attributes",
    "regions",
    "successors",
    "traits",
    "types",
    "syntax",
    "default-dialect",
    "implied-terminator",
    "terminator",
    "parameters",
    "result-type",
    "requires",
    "cost",
    "means",
    "key",
];

struct OpReader<'a> {
    declared_types: &'a [Name],
    type_vars: Vec<&'a str>,
    operands: Vec<Group>,
}

/// The ops that one form describes. `items` follow its `op`.
pub(super) fn ops(form: &Sexp, items: &[Sexp], dialects: &Dialects) -> Result<Vec<OpDef>> {
    let declared_types = dialects.shaped_types();
    let arguments = Arguments::with_keys(items, KEYS)?;
    let [names] = arguments.exactly(form, "(op NAME :key value …)")?;
    let mut reader = OpReader { declared_types, type_vars: Vec::new(), operands: Vec::new() };
    let mut type_classes = Vec::new();
    for entry in arguments.items("types") {
        let (var, words) = entry.call().ok_or_else(|| entry.error("expected `(VARIABLE class …)`"))?;
        reader.type_var(entry, var)?;
        type_classes.push(flags::<TypeClass>(words, "type class")?);
    }
    reader.operands = reader.groups(arguments.items("operands"))?;
    let name = |key| arguments.get(key).map(|word| word.expect_atom("a name").map(Name::new)).transpose();
    let mut def = OpDef {
        name: Name::new(""),
        results: reader.groups(arguments.items("results"))?.into(),
        attributes: arguments.items("attributes").iter().map(|entry| reader.attribute(entry)).collect::<Result<_>>()?,
        regions: reader.groups(arguments.items("regions"))?.into(),
        successors: reader.groups(arguments.items("successors"))?.into(),
        operands: reader.operands.into(),
        traits: flags(arguments.items("traits"), "trait")?,
        type_classes: type_classes.into(),
        syntax: None,
        default_dialect: name("default-dialect")?,
        implied_terminator: name("implied-terminator")?,
        terminator: name("terminator")?,
        parameters: arguments.get("parameters").map(parameters).transpose()?,
        carrier: None,
        result_type: arguments.get("result-type").cloned(),
        requires: arguments.get("requires").cloned(),
        cost: arguments.get("cost").cloned(),
        means: arguments.get("means").cloned(),
    };
    def.syntax = arguments.get("syntax").map(|syntax| format::read(syntax, &def)).transpose()?.map(Into::into);
    let key = name("key")?;
    let named = |name: &Sexp| match name.word().filter(|word| word.contains('.')) {
        Some(word) => {
            let carrier = dialects.carrier_of(Name::new(word));
            if carrier.is_none() && key.is_some() {
                return Err(name.error("only an op whose dialect has a `:carrier` takes a `:key`"));
            } else if carrier.is_some() && (!def.regions.is_empty() || !def.successors.is_empty() || def.has_segments())
            {
                return Err(
                    name.error("a carried op has no regions or successors, and at most one group of several operands")
                );
            }
            let carrier = carrier.map(|carrier| (carrier, Attr::string(&key.unwrap_or(word.into()))));
            Ok(OpDef { name: Name::new(word), carrier, ..def.clone() })
        }
        None => Err(name.error("expected an op's name, such as `dialect.op`")),
    };
    names.one_or_many().iter().map(named).collect()
}

fn parameters(word: &Sexp) -> Result<Parameters> {
    match word.word() {
        Some("elements") => Ok(Parameters::Elements),
        Some("element-tensors") => Ok(Parameters::ElementTensors),
        _ => Err(word.error("expected `elements` or `element-tensors`")),
    }
}

/// The union of the flags that `words` name in lower case.
pub(super) fn flags<F: Flags + Copy>(words: &[Sexp], what: &str) -> Result<F> {
    words.iter().try_fold(F::empty(), |all, item| {
        let word = item.expect_atom(what)?;
        let flag = F::from_name(&word.to_ascii_uppercase().replace('-', "_")).ok_or_else(|| {
            let known: Vec<_> =
                F::FLAGS.iter().map(|flag| flag.name().to_ascii_lowercase().replace('_', "-")).collect();
            item.unknown(what, word, known.iter().map(String::as_str))
        })?;
        Ok(all.union(flag))
    })
}

/// A name, and the arity that its suffix gives.
fn suffixed(word: &Sexp) -> Result<(Name, Arity)> {
    let text = word.expect_atom("a name")?;
    let variadic = text.strip_suffix("...").map(|name| (name, Arity::Variadic));
    let (name, arity) =
        variadic.or(text.strip_suffix('?').map(|name| (name, Arity::Optional))).unwrap_or((text, Arity::One));
    Ok((Name::new(name), arity))
}

impl<'a> OpReader<'a> {
    fn groups(&mut self, entries: &'a [Sexp]) -> Result<Vec<Group>> {
        let group = |entry: &'a Sexp| {
            let (name, ty) = match entry.one_or_many() {
                [name] => (name, None),
                [name, ty] => (name, Some(self.type_expr(ty)?)),
                _ => return Err(entry.error("expected `name` or `(name type)`")),
            };
            suffixed(name).map(|(name, arity)| Group { name, arity, ty })
        };
        entries.iter().map(group).collect()
    }

    fn type_var(&mut self, place: &Sexp, name: &'a str) -> Result<usize> {
        if let Some(known) = self.type_vars.iter().position(|var| *var == name) {
            return Ok(known);
        }
        if self.type_vars.len() == MAX_TYPE_VARS {
            return Err(place.error(format!("an op has at most {MAX_TYPE_VARS} type variables")));
        }
        self.type_vars.push(name);
        Ok(self.type_vars.len() - 1)
    }

    fn ty(&self, word: &Sexp) -> Result<Type> {
        read_type(word.expect_atom("a type")?, self.declared_types).map_err(|error| word.error(error.message))
    }

    fn type_expr(&mut self, expr: &'a Sexp) -> Result<TypeExpr> {
        let Some((function, [argument])) = expr.call() else {
            return match expr.word().filter(|word| word.starts_with(char::is_uppercase)) {
                Some(var) => self.type_var(expr, var).map(TypeExpr::Var),
                None => self.ty(expr).map(TypeExpr::Exact),
            };
        };
        let word = argument.expect_atom("a name")?;
        match function {
            "element" => self.type_var(argument, word).map(TypeExpr::Element),
            "mask" => self.type_var(argument, word).map(TypeExpr::Mask),
            "type-of" => Ok(TypeExpr::OfAttribute(Name::new(word))),
            "like" => self.operands.iter().position(|group| group.name == word).map(TypeExpr::Like).ok_or_else(|| {
                argument.unknown("operand", word, self.operands.iter().map(|group| group.name.as_str()))
            }),
            _ => Err(expr.unknown("type form", function, ["element", "mask", "type-of", "like"])),
        }
    }

    fn attribute(&self, entry: &Sexp) -> Result<AttrDef> {
        let arguments = Arguments::with_keys(entry.one_or_many(), &["default", "quoted"])?;
        let ((name, arity), kind) = match arguments.positional[..] {
            [name] => (suffixed(name)?, Kind::Any),
            [name, kind] => (suffixed(name)?, self.kind(kind)?),
            _ => return Err(entry.error("expected `name` or `(name kind)`")),
        };
        let default = arguments.get("default").map(|text| {
            let stored = read_attr(text.expect_atom("an attribute")?, self.declared_types)
                .map_err(|error| text.error(error.message))?;
            kind.decode(stored).ok_or_else(|| text.error("this default is not of the attribute's kind"))
        });
        let can_be_absent = matches!(kind, Kind::Unit | Kind::Flag | Kind::Flags(..) | Kind::Field(..) | Kind::Ties);
        let optional = arity != Arity::One || default.is_some() || can_be_absent;
        Ok(AttrDef {
            name,
            optional,
            default: default.transpose()?,
            kind,
            quoted: arguments.get("quoted").is_some_and(|word| word.word() == Some("true")),
        })
    }

    fn kind(&self, kind: &Sexp) -> Result<Kind> {
        const KINDS: [&str; 18] = [
            "any",
            "unit",
            "flag",
            "string",
            "symbol-name",
            "symbol",
            "type",
            "ints",
            "ties",
            "i32",
            "i64",
            "index",
            "array",
            "word",
            "enum",
            "flags",
            "list",
            "field",
        ];
        let names = |words: &[Sexp]| {
            words.iter().map(|word| word.expect_atom("a case").map(Name::new)).collect::<Result<Vec<_>>>()
        };
        let template = |text: &Sexp| match text.atom().filter(|text| text.starts_with('#') && text.contains('_')) {
            Some(text) => Ok(text.to_owned()),
            None => Err(text.error("expected an attribute's text, with `_` where the case goes")),
        };
        let (head, rest) = kind.call().or(kind.word().map(|word| (word, &[][..]))).unwrap_or_default();
        Ok(match (head, rest) {
            ("any", []) => Kind::Any,
            ("unit", []) => Kind::Unit,
            ("flag", []) => Kind::Flag,
            ("string", []) => Kind::String,
            ("symbol-name", []) => Kind::SymbolName,
            ("symbol", []) => Kind::Symbol,
            ("type", []) => Kind::Type,
            ("ints", []) => Kind::Ints(Type::int(64)),
            ("ties", []) => Kind::Ties,
            ("array", [ty]) => Kind::Ints(self.ty(ty)?),
            ("word", cases) => Kind::Word(names(cases)?),
            ("enum", [ty, cases @ ..]) if ty.word().is_some() => Kind::Numbered(self.ty(ty)?, names(cases)?),
            ("enum", [text, cases @ ..]) => Kind::Spelled(template(text)?, names(cases)?),
            ("flags", [text, cases @ ..]) => Kind::Flags(template(text)?, names(cases)?),
            ("list", [item]) => Kind::List(Box::new(self.kind(item)?)),
            ("field", [record, prefix]) => {
                Kind::Field(Name::new(record.expect_atom("a name")?), prefix.expect_atom("text")?.into())
            }
            _ => match self.ty(kind) {
                Ok(ty) if ty.is_integer() => Kind::Int(ty),
                _ if KINDS.contains(&head) => return Err(kind.error(format!("`{head}` has the wrong arguments"))),
                _ => return Err(kind.unknown("kind of attribute", head, KINDS)),
            },
        })
    }
}
