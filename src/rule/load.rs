//! Reading the forms of a rule file.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::builtin::builtin_sets;
use super::catalog::{self, Kind};
use super::notation::{Lazy, read_fragment, read_table};
use super::recipe::{Deed, Recipe};
use super::{Claim, Rule, RuleSet};
use crate::dialect::{Arity, Dialects};
use crate::ir::Name;
use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Diagnostic, Excerpt, Result, Severity, Source, did_you_mean};

/// How deep includes may nest.
const MAX_INCLUDE_DEPTH: usize = 64;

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
            Some(set) => Source::builtin(&format!("{name}.rules"), set.text),
            None => Source::open(&path).map_err(|failure| match failure.place {
                Some(_) => failure,
                None => error(failure.message + &did_you_mean(name, builtin_sets().iter().map(|set| set.name))),
            })?,
        };
        open.push(key);
        match builtin {
            Some(_) if self.is_deferring() => self.list(name, &source, open)?,
            _ => self.read(&source, open)?,
        }
        self.loaded.extend(open.pop());
        Ok(())
    }

    /// Adds the forms of the built-in `set`, and reads only those that cannot wait.
    fn list(&mut self, set: &str, source: &Arc<Source>, open: &mut Vec<String>) -> Result<()> {
        for (position, entry) in catalog::forms(set) {
            let (place, name) = (source.excerpt(entry.span), source.excerpt(entry.name));
            let definitions = &mut self.vocabulary.definitions;
            match entry.kind {
                Kind::Rule(_) | Kind::FastRefinement => {
                    let claim = if let Kind::Rule(claim) = entry.kind { claim } else { Claim::Refines };
                    let rule =
                        self.add_rule(Some(&name).filter(|name| !name.text().is_empty()), claim, Lazy::unread(place))?;
                    self.rules[rule].fast_math = matches!(entry.kind, Kind::FastRefinement);
                    self.shelves.waiting.insert(position, rule as u32);
                }
                Kind::Fragment => _ = definitions.fragments.insert(name.text().into(), Lazy::unread(place)),
                Kind::Table => _ = definitions.tables.insert(name.text().into(), Lazy::unread(place)),
                Kind::Other => self.read_forms(sexp::read_part(&place)?, open)?,
            }
        }
        Ok(())
    }

    pub(super) fn read(&mut self, source: &Arc<Source>, open: &mut Vec<String>) -> Result<()> {
        self.read_forms(sexp::read(source)?, open)
    }

    fn read_forms(&mut self, forms: Vec<Sexp>, open: &mut Vec<String>) -> Result<()> {
        for form in forms {
            let folder = Path::new(form.place.source.name()).parent().unwrap_or(Path::new(""));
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
                    let (name, rows) = read_table(&form, items)?;
                    self.stop_deferring();
                    self.vocabulary.definitions.tables.insert(name.to_owned(), Lazy::ready(&form, rows));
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
        if let Some(name) = name.filter(|name| name.word().is_none_or(|word| word.starts_with('?'))) {
            return Err(name.error("expected the rule's name"));
        }
        let fast_math = switch(arguments, "fast-math")?;
        let trusted = arguments.get("trusted").map(|why| why.expect_atom("a reason in quotes")).transpose()?;
        let rule = self.add_rule(name.map(|name| &name.place), claim, Lazy::ready(form, Vec::new()))?;
        (self.rules[rule].fast_math, self.rules[rule].trusted) = (fast_math, trusted.map(str::to_owned));
        Ok(rule)
    }

    fn add_rule(&mut self, name: Option<&Excerpt>, claim: Claim, recipes: Lazy<Vec<Recipe>>) -> Result<usize> {
        let (word, place) = (Name::new(name.map_or("", Excerpt::text)), recipes.place.clone());
        if let Some(name) = name
            && let Err(earlier) = self.names.try_insert(word, self.rules.len())
        {
            let earlier = self.rules[*earlier.entry.get()].place.location();
            return Err(name.error(format!("there is already a rule named `{word}`, at {earlier}")));
        }
        let is_builtin = place.source.is_builtin();
        self.rules.push(Rule { name: word, claim, place, is_builtin, fast_math: false, trusted: None, recipes });
        Ok(self.rules.len() - 1)
    }

    fn rewrite(&mut self, claim: Claim, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let both_ways: &[_] = if claim == Claim::Equal { &["both-ways"] } else { &[] };
        let arguments = Arguments::with_keys(items, &[&MATCH_KEYS[..], &["fast-math", "trusted"], both_ways].concat())?;
        let [name, left, right] = arguments.exactly(form, "(FORM NAME LEFT RIGHT :key value …)")?;
        let rule = self.declare(Some(name), claim, form, &arguments)?;
        for (from, to) in
            [(left, right), (right, left)].into_iter().take(1 + usize::from(switch(&arguments, "both-ways")?))
        {
            self.add_variants(rule, from, Deed::Replace(to.clone()), &arguments)?;
        }
        Ok(())
    }

    fn erase_unused(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &[&MATCH_KEYS[..], &["trusted"]].concat())?;
        let [name, pattern] = arguments.exactly(form, "(erase-unused NAME PATTERN)")?;
        let rule = self.declare(Some(name), Claim::Erasable, form, &arguments)?;
        self.add_variants(rule, pattern, Deed::Erase, &arguments)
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
        self.add_variants(rule, pattern, Deed::Diagnose(severity, message.to_owned()), &arguments)
    }

    fn cost(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments = Arguments::with_keys(items, &MATCH_KEYS)?;
        let [pattern, cost] = arguments.exactly(form, "(cost PATTERN EXPRESSION)")?;
        let rule = self.declare(None, Claim::Costs, form, &arguments)?;
        self.add_variants(rule, pattern, Deed::Cost(cost.clone()), &arguments)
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
        let (name, fragment) = read_fragment(form, items)?;
        self.stop_deferring();
        self.vocabulary.definitions.fragments.insert(name.to_owned(), Lazy::ready(form, fragment));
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
            set.add_variants(rule, &header[1], Deed::Replace(means.clone()), &arguments)?;
        }
        Ok(set)
    }
}

fn switch(arguments: &Arguments, key: &str) -> Result<bool> {
    arguments.get(key).map_or(Ok(false), |value| {
        value.word().and_then(|word| word.parse().ok()).ok_or_else(|| value.error("expected `true` or `false`"))
    })
}
