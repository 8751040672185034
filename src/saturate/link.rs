//! Copying what rules import into the modules that have come to use it.
//!
//! Each copy is marked with what it is a copy of. So a later run uses it again, and no rule turns the body of a
//! kernel into a call of itself.

use hashbrown::{HashMap, HashSet};

use super::symbols::is_table;
use crate::dialect::{Dialects, Traits};
use crate::ir::{Attr, Form, Module, Name, Op, SymbolNames};
use crate::rule::{Import, RuleSet};
use crate::source::{Result, Source};
use crate::text;

/// The annotation of a copy. It holds the stand-in.
const MARK: &str = "eqopt.import";

/// The stand-in of the imported op that `op` is a copy of.
///
/// An opaque op cannot be marked. If it names no other symbol of its file, its text says all that it is.
fn original(op: &Op, source: &Source, rules: &RuleSet) -> Option<Name> {
    fn words<'a>(op: &Op, source: &'a Source) -> impl Iterator<Item = &'a str> {
        let text = op.span().map_or("", |span| &source.text()[span.range()]);
        text.split_once('@').map_or("", |(_, named)| named).split_whitespace().skip(1)
    }
    if op.form() != Form::Opaque {
        return op.attrs().get(MARK)?.as_str().map(Name::new);
    }
    rules.imports().files.iter().find_map(|import| {
        let is_same = |other: &&Op| {
            other.name() == op.name()
                && words(other, import.module.source()).eq(words(op, source))
                && mentions(other, rules.dialects()).iter().all(|&name| Some(name) == other.symbol())
        };
        Some(import.stand_in(import.module.ops().iter().find(is_same)?.symbol()?))
    })
}

/// Whether `op` is a copy that `rules` must leave alone.
pub(super) fn is_copy(op: &Op, source: &Source, rules: &RuleSet) -> bool {
    !rules.imports().files.is_empty() && original(op, source, rules).is_some()
}

/// The symbols of the table around `op` that it names.
fn mentions(op: &Op, dialects: &Dialects) -> Vec<Name> {
    let mut names = Vec::new();
    op.visit_symbols(&mut |name| names.push(name));
    if !is_table(op, dialects) {
        names.extend(op.children().flat_map(|child| mentions(child, dialects)));
    }
    names
}

fn rename(op: &mut Op, dialects: &Dialects, names: &HashMap<Name, Name>) {
    op.rename_symbols(&mut |name| names.get(&name).copied());
    if !is_table(op, dialects) {
        op.children_mut().for_each(|child| rename(child, dialects, names));
    }
}

/// Gives each table in `module` the imported symbols that its ops name, with all that those use.
pub(crate) fn link(module: &mut Module, rules: &RuleSet) -> Result<()> {
    for import in &rules.imports().files {
        let mut linker = Linker { import, rules, home: module.without_ops(), ops: None };
        linker.table(module.top_mut())?;
        module.adopt_text(linker.home);
    }
    Ok(())
}

struct Linker<'a> {
    import: &'a Import,
    rules: &'a RuleSet,
    /// The module's text, and the import's ops once that has been added to it.
    home: Module,
    ops: Option<Vec<Op>>,
}

impl Linker<'_> {
    fn table(&mut self, table: &mut Op) -> Result<()> {
        let (dialects, imported) = (self.rules.dialects(), self.import.module.ops());
        table.children_mut().filter(|inner| is_table(inner, dialects)).try_for_each(|inner| self.table(inner))?;
        let Some(members) = table.body_mut().map(|body| &mut body.ops) else { return Ok(()) };
        let used = members.iter().flat_map(|member| mentions(member, dialects));
        let wanted = used.filter_map(|name| {
            self.rules.imports().definition(name)?.symbol().filter(|&symbol| self.import.stand_in(symbol) == name)
        });
        let wanted: Vec<_> = wanted.collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let mut names = self.present(members);
        let (needed, mut free) = (self.closure(wanted, &names), SymbolNames::new(members));
        for op in needed.iter().map(|&position| &imported[position]) {
            let Some(symbol) = op.symbol() else { continue };
            let name = free.claim(symbol).name();
            let clashes = name != symbol && self.is_declaration(op);
            if let Some(other) =
                clashes.then(|| members.iter().find(|member| member.symbol() == Some(symbol))).flatten()
            {
                let message = format!("a rule imports the declaration of another `@{symbol}`, which cannot be renamed");
                return Err(self.home.error(other, message));
            }
            names.insert(symbol, name);
        }
        let stand_ins = names.iter().map(|(&symbol, &name)| (self.import.stand_in(symbol), name)).collect();
        members.iter_mut().for_each(|member| rename(member, dialects, &stand_ins));
        let copies = needed.into_iter().map(|position| self.copy(position, &names)).collect::<Result<Vec<_>>>()?;
        // At the start, imported initializers run before any of the module's own can need them.
        members.splice(0..0, copies);
        Ok(())
    }

    /// A function without a body is found by its name when the program is loaded.
    fn is_declaration(&self, op: &Op) -> bool {
        self.rules.dialects().traits(op).contains(Traits::FUNCTION) && op.body().is_none()
    }

    /// The imported symbols that are among `members` already, and their names there.
    fn present(&self, members: &[Op]) -> HashMap<Name, Name> {
        let mut known = HashMap::new();
        for member in members {
            known.extend(original(member, self.home.source(), self.rules).zip(member.symbol()));
        }
        let own: HashMap<_, _> = members.iter().filter_map(|member| Some((member.symbol()?, member))).collect();
        let name = |op: &Op| {
            let symbol = op.symbol()?;
            let is_twin = |own: &&Op| self.is_declaration(own) && own.name() == op.name() && own.props() == op.props();
            let declared = (self.is_declaration(op) && own.get(&symbol).is_some_and(is_twin)).then_some(symbol);
            Some((symbol, known.get(&self.import.stand_in(symbol)).copied().or(declared)?))
        };
        self.import.module.ops().iter().filter_map(name).collect()
    }

    /// The positions of the imported ops that `wanted` need and that are not `present`, in order.
    fn closure(&self, mut wanted: Vec<Name>, present: &HashMap<Name, Name>) -> Vec<usize> {
        let (dialects, ops) = (self.rules.dialects(), self.import.module.ops());
        let globals: HashSet<_> =
            ops.iter().filter(|op| dialects.traits(op).contains(Traits::GLOBAL)).filter_map(Op::symbol).collect();
        let positions: HashMap<_, _> = ops.iter().enumerate().filter_map(|(at, op)| Some((op.symbol()?, at))).collect();
        let mut providers: HashMap<_, _> = positions.iter().map(|(&name, &at)| (name, vec![at])).collect();
        // A global needs each initializer that can reach it.
        for (at, initializer) in ops.iter().enumerate().filter(|(_, op)| op.symbol().is_none()) {
            let (mut work, mut seen) = (mentions(initializer, dialects), HashSet::new());
            while let Some(name) = work.pop() {
                if let Some(&position) = positions.get(&name).filter(|_| seen.insert(name)) {
                    work.extend(mentions(&ops[position], dialects));
                }
            }
            seen.intersection(&globals).for_each(|&global| providers.entry(global).or_default().push(at));
        }
        let mut needed = vec![false; ops.len()];
        while let Some(name) = wanted.pop() {
            for at in providers.remove(&name).filter(|_| !present.contains_key(&name)).unwrap_or_default() {
                if !std::mem::replace(&mut needed[at], true) {
                    wanted.extend(mentions(&ops[at], dialects));
                }
            }
        }
        (0..ops.len()).filter(|&at| needed[at]).collect()
    }

    fn copy(&mut self, position: usize, names: &HashMap<Name, Name>) -> Result<Op> {
        let dialects = self.rules.dialects();
        let ops = match &mut self.ops {
            Some(ops) => ops,
            none => none.insert(text::graft(&mut self.home, self.import.module.source().text(), dialects)?),
        };
        let mut op = ops[position].clone();
        let symbol = op.symbol();
        rename(&mut op, dialects, names);
        if let Some(name) = symbol.and_then(|symbol| names.get(&symbol)) {
            let is_annotation = op.attrs().has("sym_name");
            if is_annotation {
                op.set_attr("sym_name", Attr::string(name))
            } else {
                op.set_prop("sym_name", Attr::string(name))
            }
        }
        if op.form() != Form::Opaque {
            op.set_attr(MARK, Attr::string(&self.import.stand_in(symbol.unwrap_or_else(|| "initializer".into()))));
        }
        if dialects.describe(&op).is_some_and(|def| def.attribute("sym_visibility".into()).is_some()) {
            op.set_prop("sym_visibility", Attr::string("private"));
        }
        Ok(op)
    }
}
