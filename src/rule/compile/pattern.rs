//! Compiling the left side of a rule into steps.

use super::expr::call;
use super::operands::{OpForm, fixed_attribute};
use super::{Compiler, Form, Meaning};
use crate::dialect::AttrDef;
use crate::rule::{AttrPattern, BodyPattern, Datum, Expr, OpPattern, Operand, Slot, Step};
use crate::source::Result;
use crate::source::sexp::Sexp;

impl<'a> Compiler<'a> {
    /// Compiles a whole left side: one pattern, or `(together …)`.
    pub(super) fn roots(&mut self, form: &Form<'a>) -> Result<Vec<Slot>> {
        let forms = match form.call() {
            Some(("together", items)) if !items.is_empty() => items.iter().map(|item| form.beside(item)).collect(),
            _ => vec![form.clone()],
        };
        let mut roots = Vec::new();
        for form in forms {
            let (root, first) = (self.new_slot(), self.steps.len());
            self.pattern(&form, root, 0)?;
            if !matches!(self.steps.get(first), Some(Step::Op(_) | Step::Result { .. })) {
                return Err(form.error("a pattern must start with an op"));
            }
            if root > 0 {
                let shared = |step: &Step| {
                    if let Step::Same(earlier, _) = *step { (earlier < root).then_some(earlier) } else { None }
                };
                let anchor = self.steps[first..].iter().find_map(shared);
                let anchor = anchor.ok_or_else(|| form.error("this pattern must share a value with one before it"))?;
                self.steps.insert(first, Step::Join { root, anchor, depth: self.depth + 1 });
            }
            roots.push(root);
        }
        Ok(roots)
    }

    /// Adds the steps that test the term in `slot`, which lies `depth` ops below a root.
    fn pattern(&mut self, form: &Form<'a>, slot: Slot, depth: usize) -> Result<()> {
        self.arguments.extend(form.is_argument.then(|| (form.clone(), slot)));
        self.nested(form, |compiler| compiler.any_pattern(form, slot, depth))
    }

    fn any_pattern(&mut self, form: &Form<'a>, slot: Slot, depth: usize) -> Result<()> {
        if form.word() == Some("_") {
            return Ok(());
        } else if form.variable().is_some() {
            self.steps.extend(
                self.is_new(form)
                    .then(|| self.bodies.iter().map(|&body| Step::Captured { term: slot, body }))
                    .into_iter()
                    .flatten(),
            );
            return self.bind(form, Meaning::Term(slot));
        } else if let Some(body) = self.expand(form)? {
            return self.pattern(&body, slot, depth);
        }
        let (head, items) = form
            .call()
            .ok_or_else(|| form.error("expected a variable, `_` or an op; a number is written `(const N)`"))?;
        self.depth = self.depth.max(depth);
        match head {
            "as" => {
                let [name, inner] = form.exactly(items, "(as ?name PATTERN)")?;
                self.pattern(&inner, slot, depth)?;
                self.bind(&name, Meaning::Term(slot))
            }
            "or" if !items.is_empty() => {
                if self.choices_met == self.choices.len() {
                    self.choices.push((0, items.len()));
                }
                self.choices_met += 1;
                self.pattern(&form.beside(&items[self.choices[self.choices_met - 1].0]), slot, depth)
            }
            "const" => self.constant_pattern(form, items, slot),
            "result" => {
                let (index, inner) = result_form(form, items)?;
                let of = self.new_slot();
                self.steps.push(Step::Result { term: slot, index, of });
                self.pattern(&inner, of, depth + 1)
            }
            _ => self.op_pattern(form, self.op_form(form, head, items)?, slot, depth),
        }
    }

    fn is_new(&self, form: &Form) -> bool {
        form.variable().is_some_and(|variable| self.meaning(variable).is_none())
    }

    /// Gives the variable `form` a meaning or, if it has one, adds the step that compares the two.
    fn bind(&mut self, form: &Form<'a>, meaning: Meaning) -> Result<()> {
        let Some(variable) = form.variable() else {
            return if form.word().is_some_and(|word| word.starts_with('_')) {
                Ok(())
            } else {
                Err(form.error("expected a variable"))
            };
        };
        match (self.meaning(variable), meaning) {
            (None, meaning) => self.variables.push((variable, meaning)),
            (Some(Meaning::Term(a)), Meaning::Term(b))
            | (Some(Meaning::Terms(a)), Meaning::Terms(b))
            | (Some(Meaning::Body(a)), Meaning::Body(b)) => {
                self.steps.push(Step::Same(a, b));
            }
            (Some(Meaning::Parameter(body, index)), Meaning::Term(term)) => {
                self.steps.push(Step::Parameter { term, body, index })
            }
            (Some(Meaning::Data(a)), Meaning::Data(b)) => self.guard(call("=", [a, b]), form),
            _ => return Err(form.error(format!("`{}` already stands for something of another kind", variable.0))),
        }
        Ok(())
    }

    /// Matches the value of `subject` against a variable, `_`, a `(list …)` of such patterns, or an expression.
    fn data_pattern(&mut self, form: &Form<'a>, subject: Expr) -> Result<()> {
        if form.variable().is_some() || form.word() == Some("_") {
            return self.bind(form, Meaning::Data(subject));
        }
        let binds = |compiler: &Self, item: &Form| {
            item.word().is_some_and(|word| word.starts_with('_')) || compiler.is_new(item) || item.is_splice()
        };
        let items: Vec<_> = match form.call() {
            Some(("list", items)) => items.iter().map(|item| form.beside(item)).collect(),
            _ => Vec::new(),
        };
        if !items.iter().any(|item| binds(self, item)) {
            self.pending.push((Some(subject), form.clone()));
            return Ok(());
        }
        let number = |value: i128| Expr::Literal(Datum::Int(value));
        let (splice, count) = (only_splice(&items)?, items.len() as i128);
        let test = if splice.is_some() { ">=" } else { "=" };
        self.guard(call(test, [call("length", [subject.clone()]), number(count - i128::from(splice.is_some()))]), form);
        for (index, item) in items.iter().enumerate() {
            let from_end = index as i128 - count;
            let part = match splice.map(|splice| index.cmp(&splice)) {
                Some(std::cmp::Ordering::Equal) => {
                    let end = call("+", [call("length", [subject.clone()]), number(from_end + 1)]);
                    call("drop", [call("take", [subject.clone(), end]), number(index as i128)])
                }
                Some(std::cmp::Ordering::Greater) => call("nth", [subject.clone(), number(from_end)]),
                _ => call("nth", [subject.clone(), number(index as i128)]),
            };
            if item.is_splice() { self.bind(item, Meaning::Data(part)) } else { self.data_pattern(item, part) }?;
        }
        Ok(())
    }

    /// The value of `form`, if it is the same at every match.
    fn fixed(&mut self, form: &Form<'a>) -> Result<Option<Datum>> {
        let value = self.is_closed(form).then(|| self.expr(form)).transpose()?;
        Ok(if let Some(Expr::Literal(value)) = value { Some(value) } else { None })
    }

    /// Whether `form` names no variable and no term.
    fn is_closed(&self, form: &Form<'a>) -> bool {
        let is_term = |head: &str| {
            head.contains('.')
                || form.is_argument && (head == "const" || self.vocabulary.definitions.fragments.contains_key(head))
        };
        match form.call() {
            Some((head, items)) => !is_term(head) && items.iter().all(|item| self.is_closed(&form.beside(item))),
            None => !form.word().is_some_and(|word| word.starts_with(['?', '_'])),
        }
    }

    fn constant_pattern(&mut self, form: &Form<'a>, items: &'a [Sexp], slot: Slot) -> Result<()> {
        let (value, ty) = constant_form(form, items)?;
        let literal = self.fixed(&value)?;
        if literal.is_none() {
            self.data_pattern(&value, Expr::Constant(slot))?;
        }
        self.steps.push(Step::Constant(slot, literal));
        ty.map_or(Ok(()), |ty| self.data_pattern(&ty, call("type", [Expr::Slot(slot)])))
    }

    fn attribute_pattern(&mut self, form: &Form<'a>, attribute: Option<&AttrDef>) -> Result<AttrPattern> {
        if let Some(value) = self.fixed(form)? {
            return fixed_attribute(&value, attribute, form).map(AttrPattern::Is);
        }
        let slot = self.new_slot();
        self.data_pattern(form, Expr::Slot(slot)).map(|()| AttrPattern::Bind(slot))
    }

    fn op_pattern(&mut self, form: &Form<'a>, op: OpForm<'a>, term: Slot, depth: usize) -> Result<()> {
        let place = form.sexp.place.clone();
        let mut pattern = OpPattern {
            term,
            name: op.name,
            operands: Vec::new(),
            attributes: Vec::new(),
            rest: None,
            body: None,
            kept: false,
            searches: false,
            place,
        };
        let position = self.steps.len();
        self.incomplete.extend(op.missing().map(|what| {
            (
                term,
                form.error(format!("`:{what}` is part of what `{}` means: match it, bind it, or write `_`", op.name)),
            )
        }));
        for (name, attribute, value) in &op.attributes {
            pattern.attributes.push((*name, self.attribute_pattern(value, *attribute)?));
        }
        if let Some(rest) = &op.rest {
            let slot = *pattern.rest.insert(self.new_slot());
            self.data_pattern(rest, Expr::Slot(slot))?;
        }
        op.ty.iter().try_for_each(|ty| self.data_pattern(ty, call("type", [Expr::Slot(term)])))?;
        let mut inner = Vec::new();
        for group in &op.operands {
            for extra in group.iter().filter(|form| form.is_splice()).skip(1) {
                if std::mem::replace(&mut pattern.searches, true) {
                    return Err(extra.error("one list of an op's operands may have two `...`, and the others one"));
                }
            }
            let slots: Vec<_> = group.iter().map(|_| self.new_slot()).collect();
            pattern.operands.push(
                group
                    .iter()
                    .zip(&slots)
                    .map(|(form, &slot)| if form.is_splice() { Operand::Splice(slot) } else { Operand::One(slot) })
                    .collect(),
            );
            inner.extend(group.iter().zip(slots));
        }
        // Variables, constants and a region are quick to test, so they go ahead of the ops that have to be searched for.
        let (deep, shallow): (Vec<_>, Vec<_>) =
            inner.into_iter().partition(|(form, _)| form.call().is_some_and(|(head, _)| head != "const"));
        for (form, slot) in shallow {
            if form.is_splice() { self.bind(form, Meaning::Terms(slot)) } else { self.pattern(form, slot, depth + 1) }?;
        }
        pattern.body = op.body.map(|body| self.body_pattern(&body, depth + 1)).transpose()?;
        deep.into_iter().try_for_each(|(form, slot)| self.pattern(form, slot, depth + 1))?;
        self.steps.insert(position, Step::Op(Box::new(pattern)));
        Ok(())
    }

    fn body_pattern(&mut self, form: &Form<'a>, depth: usize) -> Result<BodyPattern> {
        let slot = self.new_slot();
        if form.word().is_some() {
            return self.bind(form, Meaning::Body(slot)).map(|()| BodyPattern { slot, shape: None });
        }
        let (parameters, results) = body_form(form)?;
        let declared = parameters
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((name.variable()?, Meaning::Parameter(slot, index))));
        self.variables.extend(declared);
        self.bodies.push(slot);
        let yields: Vec<_> = results.iter().map(|_| self.new_slot()).collect();
        results.iter().zip(&yields).try_for_each(|(result, &term)| self.pattern(result, term, depth))?;
        self.bodies.pop();
        self.variables.retain(|(_, meaning)| !matches!(meaning, Meaning::Parameter(body, _) if *body == slot));
        Ok(BodyPattern { slot, shape: Some((parameters.len(), yields)) })
    }

    /// Marks the ops that the right side keeps, checks that the others are matched in full, and returns the slots
    /// of the values that are dropped. A form that `replaces` nothing keeps them all.
    pub(super) fn mark_kept(&mut self, replaces: bool) -> Result<Vec<Slot>> {
        let (mut kept, mut accounted) = (vec![!replaces; self.slots], vec![false; self.slots]);
        self.used.iter().filter(|&&slot| slot < self.slots).for_each(|&slot| kept[slot] = true);
        let mut operands = Vec::new();
        for step in &mut self.steps {
            match step {
                Step::Op(op) => {
                    (op.kept, accounted[op.term]) = (kept[op.term], true);
                    let slots = op.operands.iter().flatten().map(|(Operand::One(slot) | Operand::Splice(slot))| *slot);
                    let body = op
                        .body
                        .iter()
                        .flat_map(|body| body.shape.as_ref().map_or(vec![body.slot], |(_, yields)| yields.clone()));
                    for slot in slots.chain(body) {
                        kept[slot] |= op.kept;
                        operands.push(slot);
                    }
                }
                Step::Result { term, of, .. } => (kept[*of], accounted[*term]) = (kept[*of] || kept[*term], true),
                Step::Constant(term, _) | Step::Same(_, term) | Step::Parameter { term, .. } => accounted[*term] = true,
                Step::Captured { .. } | Step::Join { .. } => {}
            }
        }
        match std::mem::take(&mut self.incomplete).into_iter().find(|(slot, _)| !kept[*slot]) {
            Some((_, error)) => Err(error),
            None => Ok(operands.into_iter().filter(|&slot| !kept[slot] && !accounted[slot]).collect()),
        }
    }
}

/// The position of the splice among `forms`, of which there may be one.
fn only_splice(forms: &[Form]) -> Result<Option<usize>> {
    let mut splices = forms.iter().enumerate().filter(|(_, form)| form.is_splice());
    match (splices.next(), splices.next()) {
        (_, Some((_, second))) => Err(second.error("a list in a pattern has at most one `...`")),
        (first, None) => Ok(first.map(|(position, _)| position)),
    }
}

/// `(const VALUE)` or `(const VALUE :type TYPE)`.
pub(super) fn constant_form<'a>(form: &Form<'a>, items: &'a [Sexp]) -> Result<(Form<'a>, Option<Form<'a>>)> {
    match items {
        [value] => Ok((form.beside(value), None)),
        [value, key, ty] if key.word() == Some(":type") => Ok((form.beside(value), Some(form.beside(ty)))),
        _ => Err(form.error("expected `(const VALUE)` or `(const VALUE :type TYPE)`")),
    }
}

/// `(result N OP)`.
pub(super) fn result_form<'a>(form: &Form<'a>, items: &'a [Sexp]) -> Result<(u32, Form<'a>)> {
    let [index, op] = form.exactly(items, "(result N OP)")?;
    Ok((index.word().and_then(|word| word.parse().ok()).ok_or_else(|| index.error("expected a result's number"))?, op))
}

/// `((?argument …) YIELDED …)`.
pub(super) fn body_form<'a>(form: &Form<'a>) -> Result<(Vec<Form<'a>>, Vec<Form<'a>>)> {
    let parts =
        form.sexp.list().and_then(|items| items.split_first()).and_then(|(first, rest)| Some((first.list()?, rest)));
    let (names, results) = parts.ok_or_else(|| form.error("expected a variable or `((?argument …) YIELDED …)`"))?;
    let names: Vec<_> = names.iter().map(|name| form.beside(name)).collect();
    match names.iter().find(|name| name.is_splice() || name.variable().is_none() && name.word() != Some("_")) {
        Some(name) => Err(name.error("expected a variable or `_`")),
        None => Ok((names, results.iter().map(|result| form.beside(result)).collect())),
    }
}
