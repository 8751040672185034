//! Compiling expressions.

use std::sync::Arc;

use super::{Compiler, Form, Meaning};
use crate::ir::Attr;
use crate::rule::expr::Loop;
use crate::rule::functions::Function;
use crate::rule::{Datum, Expr, Scope};
use crate::source::sexp::Sexp;
use crate::source::{Result, did_you_mean};
use crate::syntax::read_attr;

const SPECIAL_FORMS: [&str; 7] = ["and", "or", "if", "map", "filter", "every", "attr"];

/// A call of a built-in function.
pub(super) fn call<const N: usize>(name: &str, arguments: [Expr; N]) -> Expr {
    Expr::Call(Function::builtin(name).expect("the compiler calls only functions that exist"), arguments.into())
}

impl<'a> Compiler<'a> {
    pub fn expr(&mut self, form: &Form<'a>) -> Result<Expr> {
        self.nested(form, |compiler| compiler.any_expr(form))
    }

    fn any_expr(&mut self, form: &Form<'a>) -> Result<Expr> {
        if let Some(variable) = form.variable() {
            return match self.bound_meaning(form, variable)? {
                Meaning::Term(slot) | Meaning::Terms(slot) | Meaning::Body(slot) => Ok(Expr::Slot(slot)),
                Meaning::Data(expr) => Ok(expr),
                _ => {
                    Err(form.error(format!("`{}` is an argument of a region, and has no value outside it", variable.0)))
                }
            };
        }
        if let Some(slot) = self.argument_slot(form) {
            return Ok(Expr::Slot(slot));
        } else if let Some(body) = self.expand(form)? {
            return self.expr(&body);
        }
        let Some((name, items)) = form.call() else { return self.literal(form).map(Expr::Literal) };
        let mut all = || items.iter().map(|item| self.expr(&form.beside(item))).collect::<Result<Arc<[_]>>>();
        Ok(match name {
            "and" => Expr::And(all()?),
            "or" => Expr::Or(all()?),
            "if" => Expr::If(all()?.try_into().map_err(|_| form.error("expected `(if TEST THEN ELSE)`"))?),
            "map" => self.each(Loop::Map, form, items)?,
            "filter" => self.each(Loop::Filter, form, items)?,
            "every" => self.each(Loop::Every, form, items)?,
            "attr" => {
                let [text] = form.exactly(items, "(attr \"TEXT\")")?;
                let attr = self.mlir(&text, text.sexp.expect_atom("an attribute in quotes")?)?;
                Expr::Literal(attr.as_type().map_or(Datum::Attr(attr), Datum::Type))
            }
            _ => self.function_call(form, name, items)?,
        })
    }

    fn function_call(&mut self, form: &Form<'a>, name: &str, items: &'a [Sexp]) -> Result<Expr> {
        let vocabulary = self.vocabulary;
        let Some(function) =
            vocabulary.functions.get(name).cloned().map(Function::Custom).or_else(|| Function::builtin(name))
        else {
            let defined =
                vocabulary.definitions.fragments.keys().chain(vocabulary.functions.keys()).map(String::as_str);
            return Err(form.sexp.unknown(
                "function",
                name,
                Function::builtin_names().chain(SPECIAL_FORMS).map(|name| name as &str).chain(defined),
            ));
        };
        if !function.takes(items.len()) {
            return Err(form.error(format!("`{name}` does not take {} arguments", items.len())));
        }
        let arguments = items.iter().map(|item| self.expr(&form.beside(item))).collect::<Result<Arc<[_]>>>()?;
        let is_fixed = !function.looks_at_values()
            && name != "width"
            && name != "cast"
            && arguments.iter().all(|argument| matches!(argument, Expr::Literal(_)));
        let call = Expr::Call(function, arguments);
        Ok(is_fixed.then(|| Scope::new(None, &[], &[]).evaluate(&call)).flatten().map_or(call, Expr::Literal))
    }

    /// Compiles `(… ?item LIST BODY)`, where `body` compiles the last.
    pub(super) fn with_item<T>(
        &mut self,
        form: &Form<'a>,
        items: &'a [Sexp],
        body: impl FnOnce(&mut Self, &Form<'a>) -> Result<T>,
    ) -> Result<(usize, Expr, T)> {
        let [item, list, inner] = form.exactly(items, "(FORM ?item LIST BODY)")?;
        let list = self.expr(&list)?;
        let position = self.variables.len();
        let local = self.declare_local(item.variable().ok_or_else(|| item.error("expected a variable"))?);
        let inner = body(self, &inner)?;
        self.variables.remove(position);
        self.locals -= 1;
        Ok((local, list, inner))
    }

    fn each(&mut self, kind: Loop, form: &Form<'a>, items: &'a [Sexp]) -> Result<Expr> {
        self.with_item(form, items, Self::expr)
            .map(|(local, list, body)| Expr::Each(kind, local, Arc::new([list, body])))
    }

    fn mlir(&self, form: &Form, text: &str) -> Result<Attr> {
        let attr =
            read_attr(text, self.vocabulary.dialects.shaped_types()).map_err(|error| form.error(error.message))?;
        self.vocabulary.imports.resolve(attr, form.sexp)
    }

    fn literal(&self, form: &Form) -> Result<Datum> {
        let text = form.sexp.expect_atom("a function's name first")?;
        let Some(word) = form.word() else { return Ok(Datum::Attr(Attr::string(text))) };
        let integer =
            word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok());
        let cases = || {
            self.vocabulary
                .dialects
                .ops()
                .flat_map(|def| def.attributes.iter())
                .flat_map(|attribute| attribute.kind.cases())
        };
        Ok(match word {
            "true" | "false" => Datum::Bool(word == "true"),
            "absent" => Datum::Absent,
            _ if let Some(value) = integer => Datum::Int(value),
            _ if let Ok(value) = word.parse() => Datum::Real(value),
            _ if word.starts_with(['@', '#', '!']) || word.contains('<') => Datum::of_attribute(self.mlir(form, word)?),
            _ if self.vocabulary.dialects.has_case(word) || word == "fast" => Datum::Attr(Attr::keyword(word)),
            _ => match self.mlir(form, word).ok().and_then(Attr::as_type) {
                Some(ty) => Datum::Type(ty),
                None => {
                    let hint = did_you_mean(
                        word,
                        cases()
                            .map(|case| case.as_str())
                            .chain(self.vocabulary.definitions.fragments.keys().map(String::as_str)),
                    );
                    return Err(
                        form.error(format!("`{word}` is not a number, a type or a case of any attribute{hint}"))
                    );
                }
            },
        })
    }
}
