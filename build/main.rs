//! Writes the tables of `src/rule/catalog.rs`, from the files in `rules/`.

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "../src/rule/notation.rs"]
mod notation;
mod sketch;
#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "../src/source/mod.rs"]
mod source;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use notation::{Definitions, Form, Lazy, Look, read_fragment, read_table};
use sketch::{Sketch, sketches};
use source::sexp::{self, Arguments, Sexp};
use source::{Result, Source, Span};

/// Which sets name an op, and the rows that can start from it.
#[derive(Default)]
struct Mention {
    sets: u32,
    rows: Vec<(usize, usize, Sketch)>,
}

#[derive(Default)]
struct Catalog {
    sets: Vec<String>,
    forms: Vec<String>,
    ops: BTreeMap<String, Mention>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut paths =
        fs::read_dir("rules")?.map(|entry| entry.map(|entry| entry.path())).collect::<Result<Vec<_>, _>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rules"));
    paths.sort();
    let (mut sets, mut definitions, mut catalog) = (Vec::new(), Definitions::default(), Catalog::default());
    for path in &paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        sets.push((sexp::read(&Source::builtin(&format!("{name}.rules"), fs::read_to_string(path)?.leak()))?, name));
    }
    sets.iter().flat_map(|(forms, _)| forms).try_for_each(|form| define(form, &mut definitions))?;
    for (forms, name) in &sets {
        let first = catalog.forms.len();
        forms.iter().try_for_each(|form| catalog.add(form, &definitions))?;
        catalog.sets.push(format!("({name:?}, {first}..{})", catalog.forms.len()));
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalog.rs"), catalog.into_rust()?)?)
}

fn define(form: &Sexp, definitions: &mut Definitions) -> Result<()> {
    let is_repeated = match form.call() {
        Some(("pattern" | "define", items)) => {
            let (name, fragment) = read_fragment(form, items)?;
            definitions.fragments.insert(name.into(), Lazy::ready(form, fragment)).is_some()
        }
        Some(("table", items)) => {
            let (name, rows) = read_table(form, items)?;
            definitions.tables.insert(name.into(), Lazy::ready(form, rows)).is_some()
        }
        _ => false,
    };
    if is_repeated { Err(form.error("another built-in definition has this name")) } else { Ok(()) }
}

impl Catalog {
    fn add(&mut self, form: &Sexp, definitions: &Definitions) -> Result<()> {
        self.note_ops(form);
        let (kind, name) = match form.call().unwrap_or_default() {
            ("pattern" | "define", [header, ..]) => ("Fragment", header.one_or_many().first()),
            ("table", [name, ..]) => ("Table", Some(name)),
            ("rule", [name, rest @ ..]) if self.add_rows(rest, definitions)? => ("Rule(Claim::Equal)", Some(name)),
            ("refine", [name, rest @ .., key, value])
                if (key.word(), value.word()) == (Some(":fast-math"), Some("true"))
                    && self.add_rows(rest, definitions)? =>
            {
                ("FastRefinement", Some(name))
            }
            ("refine", [name, rest @ ..]) if self.add_rows(rest, definitions)? => ("Rule(Claim::Refines)", Some(name)),
            ("cost", items) if self.add_rows(items, definitions)? => ("Rule(Claim::Costs)", None),
            _ => ("Other", None),
        };
        let (span, name) = (form.place.span, name.map_or(Span::default(), |name| name.place.span));
        self.forms.push(format!("Entry {{ kind: Kind::{kind}, span: {span:?}, name: {name:?} }}"));
        Ok(())
    }

    fn note_ops(&mut self, form: &Sexp) {
        if let Some(word) = form.word().filter(|word| word.contains('.') && word.starts_with(char::is_alphabetic)) {
            self.ops.entry(word.into()).or_default().sets |= 1 << self.sets.len();
        }
        form.list().into_iter().flatten().for_each(|item| self.note_ops(item));
    }

    /// Files each row of the next form, whose `items` follow its name, if they all can be. Says whether they could.
    fn add_rows(&mut self, items: &[Sexp], definitions: &Definitions) -> Result<bool> {
        let arguments = Arguments::split(items)?;
        let is_plain = arguments.keyed.iter().all(|(key, ..)| matches!(*key, "when" | "let" | "for"));
        let (&[left, _], true) = (&arguments.positional[..], is_plain) else { return Ok(false) };
        let rows = definitions.rows(&arguments)?;
        let sketch = |row| sketches(&Form::new(left, &rows.bindings(row)).beside(left), definitions);
        let Some(all) = (0..rows.count).map(sketch).collect::<Option<Vec<_>>>() else { return Ok(false) };
        for (row, roots) in all.into_iter().enumerate() {
            for (op, sketch) in roots {
                self.ops.entry(op).or_default().rows.push((self.forms.len(), row, sketch));
            }
        }
        Ok(true)
    }

    fn into_rust(self) -> Result<String, std::fmt::Error> {
        let (mut ops, mut rows, mut text) = (Vec::new(), Vec::new(), String::new());
        let spelled = |look: &Look<String>| match look {
            Look::Op(op) => format!("Look::Op({})", self.ops.keys().take_while(|other| *other != op).count()),
            _ => format!("Look::{look:?}"),
        };
        for (op, mention) in &self.ops {
            ops.push(format!("({op:?}, {}, {}..{})", mention.sets, rows.len(), rows.len() + mention.rows.len()));
            rows.extend(
                mention
                    .rows
                    .iter()
                    .map(|(form, row, [a, b])| format!("({form}, {row}, [{}, {}])", spelled(a), spelled(b))),
            );
        }
        let tables = [
            ("SETS", "(&str, Range<usize>)", self.sets),
            ("FORMS", "Entry", self.forms),
            ("OPS", "Mention", ops),
            ("ROWS", "Row", rows),
        ];
        for (name, ty, items) in tables {
            writeln!(text, "static {name}: &[{ty}] = &[\n{}\n];", items.join(",\n"))?;
        }
        Ok(text)
    }
}
