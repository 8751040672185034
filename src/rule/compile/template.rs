//! Compiling the right side of a rule.

use std::sync::Arc;

use super::operands::{OpForm, fixed_attribute};
use super::pattern::{body_form, constant_form, result_form};
use super::{Compiler, Form, Meaning};
use crate::dialect::{Arity, OpDef, Traits, TypeExpr};
use crate::ir::{Dict, Name, Op};
use crate::rule::functions::Function;
use crate::rule::{Action, BodyTemplate, Datum, Expr, OpTemplate, Slot, Template};
use crate::source::Result;

/// Among the slots that a right side uses: the function's arguments.
pub(super) const ARGUMENTS: Slot = Slot::MAX;

impl<'a> Compiler<'a> {
    /// Compiles a whole right side, which has a term for each of the `roots`.
    pub fn replacement(&mut self, form: &Form<'a>, roots: &[Slot]) -> Result<Action> {
        let forms = match form.call() {
            Some(("together", items)) => items.iter().map(|item| form.beside(item)).collect(),
            _ => vec![form.clone()],
        };
        if forms.len() != roots.len() {
            return Err(form.error(format!("the left side has {} roots, but this has {}", roots.len(), forms.len())));
        }
        if let Some(many) = forms.iter().find(|form| form.is_splice()) {
            return Err(many.error("expected one value; several are written `(results …)`"));
        }
        forms.iter().map(|form| self.template(form, true)).collect::<Result<_>>().map(Action::Replace)
    }

    /// Compiles a term. If it `has_context`, its type may come from where it is used.
    fn template(&mut self, form: &Form<'a>, has_context: bool) -> Result<Template> {
        let template = self.nested(form, |compiler| compiler.any_template(form, has_context))?;
        if !form.is_argument || !matches!(template, Template::Op(_)) {
            return Ok(template);
        }
        let slot = self.new_slot();
        self.arguments.push((form.clone(), slot));
        Ok(Template::Named(slot, Box::new(template)))
    }

    fn any_template(&mut self, form: &Form<'a>, has_context: bool) -> Result<Template> {
        if let Some(variable) = form.variable() {
            return match self.bound_meaning(form, variable)? {
                Meaning::Term(_) if form.is_splice() => {
                    Err(form.error(format!("`{}` is one value, not a list", variable.0)))
                }
                Meaning::Terms(_) if !form.is_splice() => {
                    Err(form.error(format!("this is a list of values: write `{}...`", variable.0)))
                }
                Meaning::Term(slot) | Meaning::Terms(slot) => {
                    self.used.push(slot);
                    Ok(Template::Slot(slot))
                }
                Meaning::NewParameter(region, index) => Ok(Template::Parameter { region, index }),
                Meaning::Data(item @ Expr::Local(_)) => Ok(Template::Computed(item)),
                _ => Err(form.error(format!(
                    "`{0}` is not a value of the program; for a constant write `(const {0})`",
                    variable.0
                ))),
            };
        } else if let Some(body) = self.expand(form)? {
            return self.template(&body, has_context);
        }
        let (head, items) =
            form.call().ok_or_else(|| form.error("expected a variable or an op; a number is written `(const N)`"))?;
        Ok(match head {
            "as" => {
                let [name, inner] = form.exactly(items, "(as ?name TERM)")?;
                let variable = name.variable().filter(|&variable| self.meaning(variable).is_none());
                let variable = variable.ok_or_else(|| name.error("expected a new variable"))?;
                let (inner, slot) = (self.template(&inner, has_context)?, self.new_slot());
                self.variables.push((variable, Meaning::Term(slot)));
                Template::Named(slot, Box::new(inner))
            }
            "const" => {
                let (value, ty) = constant_form(form, items)?;
                let value = self.expr(&value)?;
                self.computes_constant |= !matches!(value, Expr::Literal(_) | Expr::Constant(_));
                Template::Constant { value, ty: ty.map(|ty| self.expr(&ty)).transpose()? }
            }
            "result" => {
                let (index, inner) = result_form(form, items)?;
                Template::Result(index, Box::new(self.template(&inner, false)?))
            }
            "results" => Template::Results(
                items.iter().map(|item| self.template(&form.beside(item), true)).collect::<Result<_>>()?,
            ),
            "each" => {
                let (local, list, inner) =
                    self.with_item(form, items, |compiler, inner| compiler.template(inner, true))?;
                Template::Each(local, list, Box::new(inner))
            }
            "splice" => {
                let [list] = form.exactly(items, "(splice LIST)")?;
                self.computed(&list)?
            }
            _ if matches!(head, "argument" | "nth" | "if") => self.computed(form)?,
            _ => self.op_template(form, self.op_form(form, head, items)?, has_context)?,
        })
    }

    fn computed(&mut self, form: &Form<'a>) -> Result<Template> {
        let expr = self.expr(form)?;
        if expr.any(&mut |part| matches!(part, Expr::Call(function @ Function::Builtin(_), _) if function.name() == Some("argument"))) {
            self.used.push(ARGUMENTS);
        }
        Ok(Template::Computed(expr))
    }

    fn op_template(&mut self, form: &Form<'a>, op: OpForm<'a>, has_context: bool) -> Result<Template> {
        let callee = self.imported_callee(form, &op)?;
        let signature = callee.and_then(|callee| callee.get("function_type")?.as_type()?.signature());
        if let Some(what) = op.missing() {
            return Err(form.error(format!("a new `{}` needs `:{what}`", op.name)));
        } else if op.ty.is_none() && signature.is_none() && !has_context && !op.def.is_some_and(infers_results) {
            return Err(form.error(format!(
                "the type of this `{}` does not follow from its operands; state it with `:type`",
                op.name
            )));
        }
        self.built += 1;
        let mut operands = Vec::new();
        for (position, group) in op.operands.iter().enumerate() {
            let is_typed = |index: usize| {
                let groups = op.def.map_or(&[][..], |def| &def.operands);
                let at = if op.operands.len() > 1 { position } else { index.min(groups.len().saturating_sub(1)) };
                groups.get(at).is_some_and(|group| group.ty.is_some())
            };
            operands.push(
                group
                    .iter()
                    .enumerate()
                    .map(|(index, form)| self.template(form, is_typed(index)))
                    .collect::<Result<_>>()?,
            );
        }
        let (mut props, mut computed) = (Vec::new(), Vec::new());
        for (name, attribute, value) in &op.attributes {
            match self.expr(value)? {
                Expr::Literal(fixed) if attribute.is_some() => {
                    props.extend(fixed_attribute(&fixed, *attribute, value)?.map(|plain| (*name, plain)))
                }
                expr => computed.push((*name, attribute.map(|attribute| Arc::new(attribute.kind.clone())), expr)),
            }
        }
        props.extend(
            callee.and_then(|callee| callee.props().get("tied_operands")).map(|ties| ("tied_operands".into(), ties)),
        );
        let results = signature.map(|(_, results)| Expr::Literal(results.iter().map(|&ty| Datum::Type(ty)).collect()));
        Ok(Template::Op(Box::new(OpTemplate {
            inputs: signature.map(|(inputs, _)| inputs),
            name: op.name,
            constant_op: self.vocabulary.dialects.constant_op(op.name),
            operands,
            props: Dict::from_entries(&mut props),
            computed,
            rest: op.rest.map(|rest| self.expr(&rest)).transpose()?,
            ty: results.map_or_else(|| op.ty.map(|ty| self.expr(&ty)).transpose(), |results| Ok(Some(results)))?,
            body: op.body.map(|body| self.body_template(&body)).transpose()?,
        })))
    }

    /// The imported function that `op` calls, if it calls one.
    fn imported_callee(&mut self, form: &Form<'a>, op: &OpForm<'a>) -> Result<Option<&'a Op>> {
        let (vocabulary, is_call) = (self.vocabulary, op.def.is_some_and(|def| def.has(Traits::CALL)));
        let Some((.., name)) = op.attributes.iter().find(|(key, ..)| is_call && *key == "callee") else {
            return Ok(None);
        };
        let Expr::Literal(Datum::Attr(symbol)) = self.expr(name)? else { return Ok(None) };
        let Some(callee) = symbol.as_symbol().and_then(|path| vocabulary.imports.definition(path[0])) else {
            return Ok(None);
        };
        let inputs = callee.get("function_type").and_then(|ty| Some(ty.as_type()?.signature()?.0.len()));
        let dialect = |name: Name| name.as_str().split('.').next();
        let operands = op.operands.concat();
        match inputs.filter(|_| dialect(callee.name()) == dialect(op.name)) {
            None => Err(name.error(format!("`{}` cannot call this `{}`", op.name, callee.name()))),
            Some(count) if count != operands.len() && !operands.iter().any(Form::is_many) => {
                Err(form.error(format!("the callee takes {count} operands, not {}", operands.len())))
            }
            Some(_) => Ok(Some(callee)),
        }
    }

    fn body_template(&mut self, form: &Form<'a>) -> Result<BodyTemplate> {
        if let Some(variable) = form.variable() {
            let Meaning::Body(slot) = self.bound_meaning(form, variable)? else {
                return Err(form.error(format!("`{}` is not a region", variable.0)));
            };
            self.used.push(slot);
            return Ok(BodyTemplate::Slot(slot));
        }
        let ((parameters, results), outer) = (body_form(form)?, self.variables.len());
        let declared = parameters
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((name.variable()?, Meaning::NewParameter(self.new_bodies, index))));
        self.variables.extend(declared);
        self.new_bodies += 1;
        let yields = results.iter().map(|result| self.template(result, true)).collect::<Result<_>>()?;
        self.new_bodies -= 1;
        self.variables.truncate(outer);
        Ok(BodyTemplate::New(parameters.len(), yields))
    }
}

/// Whether an op's result types follow from its operands and attributes.
fn infers_results(def: &OpDef) -> bool {
    let is_bound =
        |var| def.operands.iter().any(|group| matches!(group.ty, Some(TypeExpr::Var(bound)) if bound == var));
    def.result_type.is_some()
        || def.results.iter().all(|group| match group.ty {
            Some(TypeExpr::Like(_)) => true,
            Some(TypeExpr::Var(var) | TypeExpr::Element(var) | TypeExpr::Mask(var)) => {
                group.arity == Arity::One && is_bound(var)
            }
            ty => ty.is_some() && group.arity == Arity::One,
        })
}
