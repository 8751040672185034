//! Reading the forms of a rule file.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::builtin::builtin_sets;
use super::compile::{self, Compiler, Form, Fragment, Sides};
use super::{Action, Claim, Rule, RuleSet, Slot};
use crate::dialect::{Arity, Dialects};
use crate::ir::Name;
use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Diagnostic, Result, Severity, Source, did_you_mean};

/// How deep includes may nest.
const MAX_INCLUDE_DEPTH: usize = 64;
/// Where messages say that the built-in sets are.
const BUILTIN_FOLDER: &str = "<built-in>/";
/// How many rows the tables of one rule may make together.
const MAX_ROWS: usize = 4096;
/// How many variants its rows and its `or`s may make together.
const MAX_VARIANTS: usize = 1 << 14;

const FORMS: [&str; 12] = [
    "rule",
    "refine",
    "legalize",
    "erase-unused",
    "diagnose",
    "cost",
    "fold-constants",
    "pattern",
    "define",
    "table",
    "include",
    "import",
];
const MATCH_KEYS: [&str; 4] = ["when", "let", "for", "undescribed"];

/// The variables of a rule that stand for text, with that text.
type Row<'a> = Vec<(&'a str, &'a Sexp)>;

impl RuleSet {
    /// Loads a built-in set or a file. `open` are those being loaded, and `asker` is the form that asks for it.
    pub(super) fn include(
        &mut self,
        name: &str,
        folder: &Path,
        asker: Option<&Sexp>,
        open: &mut Vec<String>,
    ) -> Result<()> {
        let error = |message: String| asker.map_or_else(|| Diagnostic::error(&message), |form| form.error(&message));
        let (builtin, path) = (builtin_sets().iter().find(|set| set.name == name), folder.join(name));
        let key = match builtin {
            Some(_) => name.to_owned(),
            None => path.canonicalize().unwrap_or_else(|_| path.clone()).display().to_string(),
        };
        if open.contains(&key) {
            return Err(error(format!("`{name}` includes itself")));
        } else if open.len() == MAX_INCLUDE_DEPTH {
            return Err(error(format!("includes nest past the limit of {MAX_INCLUDE_DEPTH}")));
        } else if self.loaded.contains(&key) {
            return Ok(());
        }
        let source = match builtin {
            Some(set) => Source::new(format!("{BUILTIN_FOLDER}{name}.rules"), set.text)?,
            None => Source::open(&path).map_err(|failure| match failure.place {
                Some(_) => failure,
                None => error(failure.message + &did_you_mean(name, builtin_sets().iter().map(|set| set.name))),
            })?,
        };
        open.push(key);
        self.read(&source, open)?;
        self.loaded.extend(open.pop());
        Ok(())
    }

    pub(super) fn read(&mut self, source: &Arc<Source>, open: &mut Vec<String>) -> Result<()> {
        let folder = Path::new(source.name()).parent().unwrap_or(Path::new(""));
        for form in sexp::read(source)? {
            let (head, items) =
                form.call().ok_or_else(|| form.error("expected a form such as `(rule NAME LEFT RIGHT)`"))?;
            match head {
                "rule" => self.rewrite(Claim::Equal, &form, items)?,
                "refine" => self.rewrite(Claim::Refines, &form, items)?,
                "legalize" => self.rewrite(Claim::Required, &form, items)?,
                "erase-unused" => self.erase_unused(&form, items)?,
                "diagnose" => self.diagnose(&form, items)?,
                "cost" => self.cost(&form, items)?,
                "fold-constants" => self.fold_constants(&form, items)?,
                "pattern" | "define" => self.fragment(&form, items)?,
                "table" => {
                    let (name, rows) =
                        items.split_first().ok_or_else(|| form.error("expected `(table NAME ROW …)`"))?;
                    self.tables.insert(name.expect_atom("a name")?.to_owned(), rows.to_vec());
                }
                "import" => items.iter().try_for_each(|name| self.import(name, folder))?,
                "include" => {
                    items.iter().try_for_each(|name| {
                        self.include(name.expect_atom("a file or a built-in set")?, folder, Some(name), open)
                    })?;
                }
                _ => return Err(form.unknown("form", head, FORMS)),
            }
        }
        Ok(())
    }

    /// Adds a rule with no variants yet, and returns its position.
    fn declare(&mut self, name: Option<&Sexp>, claim: Claim, form: &Sexp, arguments: &Arguments) -> Result<usize> {
        let word = name
            .map(|name| {
                name.word().filter(|word| !word.starts_with('?')).ok_or_else(|| name.error("expected the rule's name"))
            })
            .transpose()?;
        let rule = Rule {
            name: Name::new(word.unwrap_or_default()),
            claim,
            place: form.place.clone(),
            is_builtin: form.place.source.name().starts_with(BUILTIN_FOLDER),
            fast_math: switch(arguments, "fast-math")?,
            trusted: arguments
                .get("trusted")
                .map(|why| why.expect_atom("a reason in quotes").map(str::to_owned))
                .transpose()?,
        };
        if let Some(name) = name
            && let Some(earlier) = self.names.insert(rule.name, self.rules.len())
        {
            return Err(name.error(format!(
                "there is already a rule named `{}`, at {}",
                rule.name,
                self.rules[earlier].place.location()
            )));
        }
        self.rules.push(rule);
        Ok(self.rules.len() - 1)
    }

    /// Compiles the variants that match `left`. `action` compiles what they do, given a form in the same frame.
    fn add_variants(
        &mut self,
        rule: usize,
        left: &Sexp,
        arguments: &Arguments,
        action: impl for<'a> Fn(&mut Compiler<'a>, &Form<'a>, &'a Sexp, &[Slot]) -> Result<Action>,
        right: &Sexp,
    ) -> Result<()> {
        let mut variants = Vec::new();
        for row in self.rows(arguments)? {
            let sides = Sides {
                left: Form::new(left, &row),
                guard: arguments.get("when"),
                undescribed: arguments.items("undescribed"),
            };
            variants.extend(compile::variants(&self.vocabulary, rule, &sides, |compiler, roots| {
                action(compiler, &sides.left, right, roots)
            })?);
            if variants.len() > MAX_VARIANTS {
                return Err(
                    left.error(format!("its rows and `or`s make more than the limit of {MAX_VARIANTS} variants"))
                );
            }
        }
        self.variants.extend(variants);
        Ok(())
    }

    /// Every combination of rows of the `:for` tables, each followed by the `:let`s.
    fn rows<'a>(&'a self, arguments: &Arguments<'a>) -> Result<Vec<Row<'a>>> {
        let variable = |word: &'a Sexp| {
            word.word().filter(|name| name.starts_with('?')).ok_or_else(|| word.error("expected a variable"))
        };
        let mut rows = vec![Row::new()];
        for table in arguments.items("for") {
            let (header, entries) =
                table.list().and_then(<[_]>::split_first).ok_or_else(|| table.error("expected `(?variable ROW …)`"))?;
            let named = |entry: &'a Sexp| {
                entry.word().and_then(|word| self.tables.get(word)).map_or(std::slice::from_ref(entry), Vec::as_slice)
            };
            let mut bindings = Vec::new();
            for entry in entries.iter().flat_map(named) {
                let (names, cells) =
                    header.list().map_or((std::slice::from_ref(header), std::slice::from_ref(entry)), |names| {
                        (names, entry.one_or_many())
                    });
                if names.len() != cells.len() {
                    return Err(entry.error(format!("expected a row of {}", names.len())));
                }
                bindings.push(
                    names.iter().zip(cells).map(|(name, cell)| Ok((variable(name)?, cell))).collect::<Result<Row>>()?,
                );
            }
            if bindings.is_empty() || rows.len() * bindings.len() > MAX_ROWS {
                return Err(
                    table.error(format!("the tables of a rule must make from 1 up to the limit of {MAX_ROWS} rows"))
                );
            }
            rows = rows.iter().cartesian_product(&bindings).map(|(row, more)| [&row[..], more].concat()).collect();
        }
        for binding in arguments.items("let") {
            let Some([name, value]) = binding.list() else { return Err(binding.error("expected `(?name VALUE)`")) };
            let binding = (variable(name)?, value);
            rows.iter_mut().for_each(|row| row.push(binding));
        }
        Ok(rows)
    }

    fn rewrite(&mut self, claim: Claim, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let both_ways: &[_] = if claim == Claim::Equal { &["both-ways"] } else { &[] };
        let arguments = Arguments::with_keys(items, &[&MATCH_KEYS[..], &["fast-math", "trusted"], both_ways].concat())?;
        let [name, left, right] = arguments.exactly(form, "(FORM NAME LEFT RIGHT :key value …)")?;
        let rule = self.declare(Some(name), claim, form, &arguments)?;
        for (from, to) in
            [(left, right), (right, left)].into_iter().take(1 + usize::from(switch(&arguments, "both-ways")?))
        {
            self.add_variants(
                rule,
                from,
                &arguments,
                |compiler, frame, to, roots| compiler.replacement(&frame.beside(to), roots),
                to,
            )?;
        }
        Ok(())
    }

    fn erase_unused(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &[&MATCH_KEYS[..], &["trusted"]].concat())?;
        let [name, pattern] = arguments.exactly(form, "(erase-unused NAME PATTERN)")?;
        let rule = self.declare(Some(name), Claim::Erasable, form, &arguments)?;
        self.add_variants(rule, pattern, &arguments, |_, _, _, _| Ok(Action::Erase), form)
    }

    fn diagnose(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &MATCH_KEYS)?;
        let [severity, message, pattern] = arguments.exactly(form, "(diagnose SEVERITY \"MESSAGE\" PATTERN)")?;
        let severity = match severity.word() {
            Some("error") => Severity::Error,
            Some("remark") => Severity::Remark,
            _ => return Err(severity.error("expected `error` or `remark`")),
        };
        let (message, rule) =
            (message.expect_atom("a message in quotes")?, self.declare(None, Claim::Notable, form, &arguments)?);
        self.add_variants(
            rule,
            pattern,
            &arguments,
            |_, _, _, _| Ok(Action::Diagnose(severity, message.to_owned())),
            form,
        )
    }

    fn cost(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &MATCH_KEYS)?;
        let [pattern, cost] = arguments.exactly(form, "(cost PATTERN EXPRESSION)")?;
        let (rule, first) = (self.declare(None, Claim::Costs, form, &arguments)?, self.variants.len());
        self.add_variants(
            rule,
            pattern,
            &arguments,
            |compiler, frame, cost, _| compiler.expr(&frame.beside(cost)).map(Action::Cost),
            cost,
        )?;
        match self.variants[first..].iter().find_map(|variant| variant.ops().nth(1)) {
            Some(inner) => {
                Err(inner.place.error("a cost belongs to one op, whose operands may only be variables or constants"))
            }
            None => Ok(()),
        }
    }

    fn fold_constants(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &["max-elements"])?;
        let [name] = arguments.exactly(form, "(fold-constants NAME :max-elements N)")?;
        let limit = arguments.get("max-elements").and_then(|limit| limit.word()?.parse().ok());
        let limit = limit.ok_or_else(|| form.error("expected `:max-elements` and a number"))?;
        self.folding = Some((self.declare(Some(name), Claim::Folds, form, &arguments)?, limit));
        Ok(())
    }

    pub(super) fn fragment(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &["when"])?;
        let [header, body] = arguments.exactly(form, "(FORM (NAME ?parameter …) BODY)")?;
        let (name, parameters) = header.one_or_many().split_first().ok_or_else(|| header.error("expected a name"))?;
        let name = name
            .word()
            .filter(|word| !word.starts_with(['?', '_']) && !word.contains('.'))
            .ok_or_else(|| name.error("expected a name with no `.`"))?;
        if let Some(wrong) = parameters
            .iter()
            .find(|parameter| !parameter.word().is_some_and(|word| word.starts_with('?') && !word.ends_with("...")))
        {
            return Err(wrong.error("expected a variable"));
        }
        let fragment =
            Fragment { parameters: parameters.to_vec(), body: body.clone(), guard: arguments.get("when").cloned() };
        self.vocabulary.fragments.insert(name.to_owned(), fragment);
        Ok(())
    }

    /// The legalizations that replace each op that has a `:means` with what it means.
    pub(crate) fn definitions(dialects: &Dialects) -> Result<Self> {
        let mut set = Self::new(dialects)?;
        for (def, means) in
            dialects.ops().filter_map(|def| Some((def, def.means.as_ref()?))).sorted_by_key(|(def, _)| def.name)
        {
            let operands = def.operands.iter().map(|group| match group.arity {
                Arity::One => format!("?{}", group.name),
                _ if def.has_segments() => format!("({0} ?{0}...)", group.name),
                _ => format!("?{}...", group.name),
            });
            let attributes = def.attributes.iter().map(|attribute| format!(":{0} ?{0}", attribute.name));
            let op = format!("({} {})", def.name, operands.chain(attributes).format(" "));
            let text = format!(
                "{0} {1}",
                def.name,
                if let [only] = &def.results[..] { format!("(as ?{} {op})", only.name) } else { op }
            );
            let (header, arguments) =
                (sexp::read(&Source::new(format!("<{}>", def.name), text)?)?, Arguments::split(&[])?);
            let rule = set.declare(Some(&header[0]), Claim::Required, means, &arguments)?;
            set.add_variants(
                rule,
                &header[1],
                &arguments,
                |compiler, frame, to, roots| compiler.replacement(&frame.beside(to), roots),
                means,
            )?;
        }
        Ok(set)
    }
}

fn switch(arguments: &Arguments, key: &str) -> Result<bool> {
    arguments.get(key).map_or(Ok(false), |value| {
        value.word().and_then(|word| word.parse().ok()).ok_or_else(|| value.error("expected `true` or `false`"))
    })
}
