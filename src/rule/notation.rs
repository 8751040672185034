//! The text that stands for other text in a rule file: fragments, tables and `:let`.
//!
//! The build script uses this too, so it imports nothing of eqopt's but `source`.

use std::rc::Rc;
use std::sync::OnceLock;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Diagnostic, Excerpt, Result};

/// How many rows the tables of one rule may make together.
const MAX_ROWS: usize = 4096;

/// A form, which is read when it is first needed if it is built in.
#[derive(Clone, Debug)]
pub(super) struct Lazy<T> {
    pub place: Excerpt,
    value: OnceLock<T>,
}

impl<T> Lazy<T> {
    pub fn unread(place: Excerpt) -> Self {
        Self { place, value: OnceLock::new() }
    }

    pub fn ready(form: &Sexp, value: T) -> Self {
        Self { place: form.place.clone(), value: value.into() }
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }

    /// `read` is given the form, and the items after its first word.
    pub fn get(&self, read: impl FnOnce(&Sexp, &[Sexp]) -> Result<T>) -> &T {
        self.value.get_or_init(|| {
            let read = |forms: Vec<Sexp>| read(&forms[0], forms[0].call().unwrap_or_default().1);
            sexp::read_part(&self.place).and_then(read).expect("the built-in rules are valid")
        })
    }
}

/// A `pattern` or a `define`: text that stands in for a name.
#[derive(Clone, Debug)]
pub(super) struct Fragment {
    parameters: Vec<Sexp>,
    body: Sexp,
    guard: Option<Sexp>,
}

/// The name and the meaning of a `pattern` or a `define`.
pub(super) fn read_fragment<'a>(form: &Sexp, items: &'a [Sexp]) -> Result<(&'a str, Fragment)> {
    let arguments = Arguments::with_keys(items, &["when"])?;
    let [header, body] = arguments.exactly(form, "(FORM (NAME ?parameter …) BODY)")?;
    let (name, parameters) = header.one_or_many().split_first().ok_or_else(|| header.error("expected a name"))?;
    let name = name
        .word()
        .filter(|word| !word.starts_with(['?', '_']) && !word.contains('.'))
        .ok_or_else(|| name.error("expected a name with no `.`"))?;
    if let Some(wrong) = parameters.iter().find(|word| word.variable().is_none_or(|word| word.ends_with("..."))) {
        return Err(wrong.error("expected a variable"));
    }
    Ok((name, Fragment { parameters: parameters.to_vec(), body: body.clone(), guard: arguments.get("when").cloned() }))
}

/// The name and the rows of a `table`.
pub(super) fn read_table<'a>(form: &Sexp, items: &'a [Sexp]) -> Result<(&'a str, Vec<Sexp>)> {
    let (name, rows) = items.split_first().ok_or_else(|| form.error("expected `(table NAME ROW …)`"))?;
    Ok((name.expect_atom("a name")?, rows.to_vec()))
}

#[derive(Clone, Default)]
pub(super) struct Definitions {
    pub fragments: HashMap<String, Lazy<Fragment>>,
    pub tables: HashMap<String, Lazy<Vec<Sexp>>>,
}

impl Definitions {
    /// The body and the guard of the fragment that `form` uses, if it uses one. `id` is a number for this use.
    pub fn expand<'a>(&'a self, form: &Form<'a>, id: u32) -> Result<Option<(Form<'a>, Option<Form<'a>>)>> {
        let Some((name, arguments)) = form.call().or(form.word().map(|word| (word, &[][..]))) else { return Ok(None) };
        let Some(fragment) = self.fragments.get(name) else { return Ok(None) };
        let Fragment { parameters, body, guard } = fragment.get(|form, items| Ok(read_fragment(form, items)?.1));
        if arguments.len() != parameters.len() {
            return Err(form.error(format!("`{name}` takes {} arguments, not {}", parameters.len(), arguments.len())));
        }
        let bindings = parameters.iter().zip(arguments).map(|(name, item)| (name.place.text(), form.beside(item)));
        let inside = Form { sexp: body, frame: Frame::Expansion(id, bindings.collect()), is_argument: false };
        Ok(Some((inside.beside(body), guard.as_ref().map(|guard| inside.beside(guard)))))
    }

    /// The rows of a rule with these `arguments`.
    pub fn rows(&self, arguments: &Arguments) -> Result<Rows> {
        let (mut tables, mut rows) = (Vec::new(), 1usize);
        for table in arguments.items("for") {
            let (header, entries) =
                table.list().and_then(<[_]>::split_first).ok_or_else(|| table.error("expected `(?variable ROW …)`"))?;
            let mut all = Vec::with_capacity(entries.len());
            for entry in entries {
                let listed = entry.word().and_then(|word| self.tables.get(word));
                let listed = listed.map(|table| table.get(|form, items| Ok(read_table(form, items)?.1)));
                all.extend_from_slice(listed.map_or(std::slice::from_ref(entry), Vec::as_slice));
                if rows.saturating_mul(all.len()) > MAX_ROWS {
                    break;
                }
            }
            let width = header.one_or_many().len();
            if let Some(misfit) = all.iter().find(|entry| cells(header, entry).1.len() != width) {
                return Err(misfit.error(format!("expected a row of {width}")));
            }
            header.one_or_many().iter().try_for_each(check_variable)?;
            rows = rows.saturating_mul(all.len());
            if !(1..=MAX_ROWS).contains(&rows) {
                return Err(
                    table.error(format!("the tables of a rule must make from 1 up to the limit of {MAX_ROWS} rows"))
                );
            }
            tables.push((header.clone(), all));
        }
        for binding in arguments.items("let") {
            let Some([name, value]) = binding.list() else { return Err(binding.error("expected `(?name VALUE)`")) };
            check_variable(name)?;
            tables.push((name.clone(), vec![value.clone()]));
        }
        Ok(Rows { tables, count: rows })
    }
}

/// Every combination of the entries of a rule's tables.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    /// Each header with its entries. A `:let` is a table of one entry.
    tables: Vec<(Sexp, Vec<Sexp>)>,
    pub count: usize,
}

impl Rows {
    /// The variables that stand for text in one row, with that text. The last table changes fastest.
    pub fn bindings(&self, row: usize) -> SmallVec<[(&str, &Sexp); 12]> {
        let (mut bindings, mut stride) = (SmallVec::new(), self.count);
        for (header, entries) in &self.tables {
            stride /= entries.len();
            let (names, values) = cells(header, &entries[row / stride % entries.len()]);
            bindings.extend(names.iter().map(|name| name.place.text()).zip(values));
        }
        bindings
    }
}

/// Each variable in `header`, with its part of `entry`.
fn cells<'a>(header: &'a Sexp, entry: &'a Sexp) -> (&'a [Sexp], &'a [Sexp]) {
    (header.one_or_many(), if header.list().is_some() { entry.one_or_many() } else { std::slice::from_ref(entry) })
}

fn check_variable(word: &Sexp) -> Result<()> {
    word.variable().map(drop).ok_or_else(|| word.error("expected a variable"))
}

/// The text that each parameter stands for.
#[derive(Clone)]
enum Frame<'a> {
    /// In the rule itself. Each text may use the names before its own.
    Row(&'a [(&'a str, &'a Sexp)]),
    /// In one use of a fragment, with the number that tells its variables from those of others.
    Expansion(u32, Rc<[(&'a str, Form<'a>)]>),
}

impl<'a> Frame<'a> {
    fn id(&self) -> u32 {
        if let Self::Expansion(id, _) = self { *id } else { 0 }
    }

    fn argument(&self, word: &str) -> Option<Form<'a>> {
        let (sexp, frame) = match self {
            Self::Row(row) => {
                row.iter().position(|(name, _)| *name == word).map(|at| (row[at].1, Self::Row(&row[..at])))?
            }
            Self::Expansion(_, bindings) => {
                bindings.iter().find(|(name, _)| *name == word).map(|(_, bound)| (bound.sexp, bound.frame.clone()))?
            }
        };
        Some(Form { sexp, frame, is_argument: true })
    }
}

/// Some text, and the meaning of the parameters in it.
#[derive(Clone)]
pub(super) struct Form<'a> {
    pub sexp: &'a Sexp,
    frame: Frame<'a>,
    /// It stands here in place of a parameter.
    pub is_argument: bool,
}

impl<'a> Form<'a> {
    /// `sexp` in the rule itself, where each of `names` stands for the text beside it.
    pub fn new(sexp: &'a Sexp, names: &'a [(&'a str, &'a Sexp)]) -> Self {
        Self { sexp, frame: Frame::Row(names), is_argument: false }
    }

    /// Another piece of the same text.
    pub fn beside(&self, sexp: &'a Sexp) -> Self {
        let mut form = Self { sexp, frame: self.frame.clone(), is_argument: false };
        while let Some(word) = form.sexp.variable()
            && let Some(bound) = form.frame.argument(word)
        {
            form = bound;
        }
        form
    }

    pub fn word(&self) -> Option<&'a str> {
        self.sexp.word()
    }

    /// The first word of a list, and the items after it.
    pub fn call(&self) -> Option<(&'a str, &'a [Sexp])> {
        let (head, rest) = self.sexp.list()?.split_first()?;
        Some((self.beside(head).word()?, rest))
    }

    pub fn variable(&self) -> Option<Variable<'a>> {
        self.sexp.variable().map(|word| (word.trim_end_matches("..."), self.frame.id()))
    }

    pub fn is_splice(&self) -> bool {
        self.word().is_some_and(|word| word.ends_with("..."))
    }

    /// Whether it may stand for any number of operands.
    pub fn is_many(&self) -> bool {
        self.is_splice() || self.call().is_some_and(|(head, _)| matches!(head, "each" | "splice"))
    }

    /// Whether both are one piece of text, in one use of its fragment.
    pub fn is_same_text(&self, other: &Self) -> bool {
        std::ptr::eq(self.sexp, other.sexp) && self.frame.id() == other.frame.id()
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.sexp.error(message)
    }

    /// The arguments of a form that is written as `usage`.
    pub fn exactly<const N: usize>(&self, items: &'a [Sexp], usage: &str) -> Result<[Self; N]> {
        let items: &[Sexp; N] = items.try_into().map_err(|_| self.error(format!("expected `{usage}`")))?;
        Ok(items.each_ref().map(|item| self.beside(item)))
    }
}

/// A name, and the expansion that it belongs to.
pub(super) type Variable<'a> = (&'a str, u32);

/// What a pattern asks of an operand, as far as its text tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Look<Op> {
    Anything,
    Op(Op),
    /// With its value, if that is a small integer.
    Constant(Option<i8>),
}
