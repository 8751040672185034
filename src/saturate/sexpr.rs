//! The terms that functions lower to, as s-expressions.

use std::fmt::Write;

use egg::Id;
use hashbrown::HashMap;
use symbolic_expressions::Sexp;

use super::function::Lowered;
use super::language::{Label, Node, Origin};
use super::report::Tally;
use super::skeleton::Entry;
use super::store::Store;
use super::terms::{Stage, Terms};
use super::{Options, Run, shared_units};
use crate::ir::{Attr, AttrKind, Module, Op, Quoted, SymbolName, Value};
use crate::rule::RuleSet;

/// How deep a term is written before its parts get names of their own.
const MAX_DEPTH: usize = 8;

fn word(text: impl ToString) -> Sexp {
    Sexp::String(text.to_string())
}

/// MLIR text as one atom.
fn text(text: impl ToString) -> Sexp {
    let text = text.to_string();
    if text.contains([' ', '(', ')', '"', ';']) {
        word(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
    } else {
        word(text)
    }
}

/// A plain attribute, as a rule would write it.
fn attribute(attr: Attr) -> Sexp {
    match attr.kind() {
        AttrKind::Array(items) => {
            Sexp::List([word("list")].into_iter().chain(items.iter().map(|&item| attribute(item))).collect())
        }
        AttrKind::Unit => word("true"),
        AttrKind::String(bytes) => word(Quoted(bytes)),
        AttrKind::Int(..) | AttrKind::WideInt(..) | AttrKind::Float(..) | AttrKind::Keyword(_) => word(attr.literal()),
        _ => match text(attr) {
            Sexp::String(quoted) if quoted.starts_with('"') => Sexp::List(vec![word("attr"), word(quoted)]),
            bare => bare,
        },
    }
}

/// Writes a term on one line. Its atoms are already quoted, which the crate's own printer would do again.
pub(super) fn spell(sexp: &Sexp) -> String {
    match sexp {
        Sexp::List(items) => format!("({})", itertools::join(items.iter().map(spell), " ")),
        Sexp::String(atom) => atom.clone(),
        Sexp::Empty => String::new(),
    }
}

impl Store<'_> {
    /// `node`, whose children are written as `children`. `name` names the values of the program.
    pub fn to_sexp(&self, node: &Node, mut children: Vec<Sexp>, name: &mut dyn FnMut(Value) -> String) -> Sexp {
        let parameter = |level: u8, index: usize| word(format!("?{}{index}", char::from(b'a' + level)));
        let Some(head) = node.label.head().map(|head| self.head(head)) else {
            return match node.label {
                Label::Leaf(leaf) => match self.leaves[leaf.0 as usize].origin {
                    Origin::Argument(value) | Origin::Result(value) | Origin::Captured(_, value) => word(name(value)),
                    Origin::Parameter(level, index) => parameter(level, index as usize),
                },
                Label::Result(index) => Sexp::List([vec![word("result"), word(index)], children].concat()),
                _ => Sexp::List([vec![word("results")], children].concat()),
            };
        };
        if let Some(value) = head.facts.constant.and_then(Attr::splat_value) {
            return Sexp::List(vec![word("const"), attribute(value), word(":type"), attribute(head.facts.ty.into())]);
        }
        let yields = children.split_off(head.key.operands.len());
        let mut items = vec![word(head.key.name)];
        match head
            .info
            .def()
            .filter(|def| def.has_segments())
            .and_then(|def| Some((def, def.operand_ranges(children.len(), head.key.props)?)))
        {
            Some((def, ranges)) => {
                for (group, range) in def.operands.iter().zip(ranges).filter(|(_, range)| !range.is_empty()) {
                    let is_single = group.arity == crate::dialect::Arity::One;
                    items.push(if is_single {
                        children[range.start].clone()
                    } else {
                        Sexp::List([&[word(group.name)], &children[range]].concat())
                    });
                }
            }
            None => items.extend(children),
        }
        for &(key, value) in
            head.key.props.entries().iter().chain(head.key.attrs.entries()).filter(|(key, _)| *key != Op::SEGMENTS)
        {
            items.extend([text(format!(":{key}")), attribute(value)]);
        }
        if head.info.def().and_then(|def| def.infer_results(&head.key.operands, head.key.props)).is_none() {
            items.extend([word(":type"), attribute(head.facts.ty.into())]);
        }
        if let Some(body) = &head.key.body {
            let parameters = Sexp::List((0..body.parameters.len()).map(|index| parameter(body.level, index)).collect());
            items.extend([word(":body"), Sexp::List([vec![parameters], yields].concat())]);
        }
        Sexp::List(items)
    }
}

struct Lister<'a> {
    terms: &'a Terms<'a>,
    module: &'a Module,
    /// Each term that has been written and is still to be used, and how deep it is.
    written: Vec<Option<(Sexp, usize)>>,
    uses: Vec<u32>,
    unnamed: HashMap<Value, usize>,
    names: usize,
    lines: String,
}

impl Lister<'_> {
    fn name(module: &Module, unnamed: &mut HashMap<Value, usize>, value: Value) -> String {
        let next = unnamed.len();
        module.value_name(value).unwrap_or_else(|| format!("%new.{}", unnamed.entry(value).or_insert(next)))
    }

    fn value(&mut self, value: Value) -> Sexp {
        word(Self::name(self.module, &mut self.unnamed, value))
    }

    /// Writes `root`, after a line for each part that is shared or lies too deep.
    fn term(&mut self, root: Id) -> Sexp {
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            let (node, pending) = (self.terms.node(term), work.len());
            work.extend(node.children.iter().rev().filter(|&&child| self.written[usize::from(child)].is_none()));
            if work.len() > pending || work.pop().is_some_and(|term| self.written[usize::from(term)].is_some()) {
                continue;
            }
            let (children, depths): (Vec<_>, Vec<_>) =
                node.children.iter().filter_map(|&child| self.written[usize::from(child)].clone()).unzip();
            let (module, unnamed) = (self.module, &mut self.unnamed);
            let mut entry = (
                self.terms.store.to_sexp(node, children, &mut |value| Self::name(module, unnamed, value)),
                depths.into_iter().max().map_or(0, |depth| depth + 1),
            );
            let is_shared = self.uses[usize::from(term)] > 1
                && !matches!(node.label, Label::Leaf(_))
                && self.terms.store.facts(term).constant.is_none_or(|value| value.splat_value().is_none());
            if is_shared || entry.1 >= MAX_DEPTH {
                self.names += 1;
                self.line(Sexp::List(vec![word("let"), word(format!("${}", self.names)), entry.0]));
                entry = (word(format!("${}", self.names)), 0);
            }
            self.written[usize::from(term)] = Some(entry);
        }
        self.written[usize::from(root)].clone().map_or(Sexp::Empty, |(sexp, _)| sexp)
    }

    fn line(&mut self, sexp: Sexp) {
        _ = write!(self.lines, "\n  {}", spell(&sexp));
    }
}

/// The terms that each function in `module` lowers to, before any rule. A value that is used more than once is
/// named once, by `let`, and each op that keeps its place has a line.
pub fn to_sexpr(module: &Module, rules: &RuleSet) -> String {
    let (options, mut out) = (Options::default(), String::new());
    let run = Run::new(module, rules, false, &options);
    for unit in shared_units(module, rules.dialects()) {
        let (context, mut tally) = (run.context(&unit.symbols), Tally::default());
        let lowered = Lowered::new(unit.op, unit.early, Stage::Legalize, &context, &mut tally, &mut Vec::new());
        let (terms, skeleton) = (&lowered.terms, &lowered.skeleton);
        let (live, mut uses) = (terms.live(&lowered.roots), vec![0; terms.nodes.len()]);
        let used = terms.nodes.iter().zip(live).filter(|(_, is_live)| *is_live).flat_map(|(node, _)| &node.children);
        used.chain(&lowered.roots).for_each(|&term| uses[usize::from(term)] += 1);
        let mut lister = Lister {
            terms,
            module,
            written: vec![None; uses.len()],
            uses,
            unnamed: HashMap::new(),
            names: 0,
            lines: String::new(),
        };
        skeleton.visit(unit.op, &mut 0, &mut |op, record| {
            if let Entry::Fixed { .. } = record.entry {
                let operands = op.operands().iter().zip(&skeleton.operands[record.operands as usize..]);
                let mut items = vec![word(op.name())];
                items.extend(operands.map(|(&value, term)| {
                    if let Some(term) = term { lister.term(*term) } else { lister.value(value) }
                }));
                items.extend(
                    op.props().entries().iter().flat_map(|&(key, value)| [text(format!(":{key}")), attribute(value)]),
                );
                let results = Sexp::List(op.results().iter().map(|&value| lister.value(value)).collect());
                lister.line(if op.results().is_empty() {
                    Sexp::List(items)
                } else {
                    Sexp::List(vec![word("do"), results, Sexp::List(items)])
                });
            }
        });
        let name = unit.op.symbol().map_or(word(unit.op.name()), |name| text(format!("@{}", SymbolName(&name))));
        _ = writeln!(out, "(function {}{})", spell(&name), lister.lines);
    }
    out
}
