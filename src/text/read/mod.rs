//! Reading a module: its ops, blocks and regions.

mod custom;
mod draft;
mod function;
mod generic;
mod hooks;
mod loops;
mod opaque;
mod parallel;
mod repeats;
mod scope;
mod stablehlo;
mod verify;
mod visible;

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use self::draft::Draft;
use self::repeats::Repeats;
use self::scope::{Argument, Scope};
use crate::dialect::{Dialects, OpDef, Traits};
use crate::ir::layout::{Layout, Origin};
use crate::ir::{Block, Form, Module, Name, Op, Region, Type};
use crate::source::{Source, Span};
use crate::syntax::{Cursor, Fault, MAX_NESTING, Parsed};

/// The most results that one op may have.
const MAX_RESULTS: i64 = 1 << 20;

/// A longer list of ops is not worth copying to save its growth.
const MOST_REUSED_OPS: usize = 4096;

/// What the ops around the cursor say about how to read it.
#[derive(Clone, Copy)]
struct Context {
    default_dialect: Name,
    depth: usize,
    /// How many of those ops may hide the names outside them.
    fences: u32,
    /// Some of them are opaque, and may have a default dialect of their own.
    in_opaque: bool,
    /// Definitions must come before uses in the current region.
    ordered: bool,
    region_start: usize,
    block_start: usize,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    dialects: &'a Dialects,
    layout: Layout,
    context: Context,
    scope: Scope<'a>,
    spare_scopes: Vec<Scope<'a>>,
    #[expect(clippy::vec_box, reason = "one is taken and put back for each op, and a draft is large")]
    spare_drafts: Vec<Box<Draft<'a>>>,
    repeats: Repeats,
    /// Reading the current op has looked at the next, or has learnt something about the whole text.
    is_unrepeatable: bool,
    /// Lists that have grown already, in which the ops of entry blocks are gathered.
    spare_ops: Vec<Vec<Op>>,
    /// The op that each word names under each default dialect.
    op_names: HashMap<(&'a str, Name), (Name, Option<&'a OpDef>)>,
    /// Where an op with regions did not fit its format. Each is tried once, or nested ones would take exponential time.
    misfits: HashSet<usize>,
    /// The work has not yet been shared between threads, which is tried only once.
    may_share: bool,
    /// The results of opaque ops so far. They need no text of their own, so a few lines could ask for billions.
    untyped_results: usize,
}

/// `%name` or `%name:count`, ahead of an op.
struct ResultName<'a> {
    name: &'a str,
    span: Span,
    pack: Option<u32>,
}

pub(super) fn module(source: &Arc<Source>, part: Range<usize>, dialects: &Dialects) -> Parsed<Module> {
    let layout = Layout { span: Span::new(part.start, part.end), ..Layout::default() };
    let mut reader = Reader::new(Cursor::new(source, part, dialects.shaped_types()), dialects, layout);
    let body = Block { ops: reader.top_level()?, ..Block::default() };
    let root = Op::new("builtin.module", &[], &[]).with_region(body.into());
    verify::symbols(&root, dialects)?;
    let layout = Layout { tail: reader.cursor.last_end as u32, comments: reader.cursor.comments, ..reader.layout };
    Ok(Module { root, source: source.clone(), layout: Arc::new(layout), dropped_resources: HashSet::new() })
}

/// Reads ops that follow the text of `layout`, and returns them with a layout that serves for both.
pub(super) fn more_ops(
    source: &Arc<Source>,
    part: Range<usize>,
    layout: &Layout,
    dialects: &Dialects,
) -> Parsed<(Vec<Op>, Layout)> {
    let mut reader = Reader::new(Cursor::new(source, part, dialects.shaped_types()), dialects, layout.clone());
    reader.may_share = false;
    let ops = reader.top_level()?;
    reader.layout.angled_props.extend(&layout.angled_props);
    Ok((ops, reader.layout))
}

impl<'a> Reader<'a> {
    fn new(cursor: Cursor<'a>, dialects: &'a Dialects, layout: Layout) -> Self {
        Self {
            repeats: Repeats::new(cursor.rest().len()),
            is_unrepeatable: false,
            cursor,
            dialects,
            layout,
            context: Context {
                default_dialect: Name::new("builtin"),
                depth: 0,
                fences: 0,
                in_opaque: false,
                ordered: false,
                region_start: 0,
                block_start: 0,
            },
            scope: Scope::default(),
            spare_scopes: Vec::new(),
            spare_drafts: Vec::new(),
            spare_ops: Vec::new(),
            op_names: HashMap::new(),
            misfits: HashSet::new(),
            may_share: true,
            untyped_results: 0,
        }
    }

    fn top_level(&mut self) -> Parsed<Vec<Op>> {
        let mut ops = Vec::new();
        while !self.cursor.at_end() {
            let lead = self.cursor.last_end;
            match self.cursor.peek() {
                b'#' | b'!' => self.cursor.alias_definition().map(|()| self.repeats.forget())?,
                b'{' if self.cursor.sees("{-#") => self.cursor.metadata(&mut self.layout.resources)?,
                _ if self.may_share && ops.is_empty() && !self.sees_module() && self.ops_in_parallel(&mut ops)? => {
                    continue;
                }
                _ => {
                    ops.push(self.op()?);
                    continue;
                }
            }
            self.layout.directives.push(self.cursor.span_from(lead));
        }
        self.scope.check_resolved()?;
        Ok(ops)
    }

    fn result_names(&mut self) -> Parsed<SmallVec<[ResultName<'a>; 1]>> {
        let mut names = SmallVec::new();
        while self.cursor.peek() == b'%' {
            let (name, span) = self.value_name()?;
            let pack = if self.cursor.eat(":") { Some(self.cursor.integer()?) } else { None };
            if pack.is_some_and(|count| !(1..=MAX_RESULTS).contains(&count)) {
                return Err(Fault::fatal(span, format!("an op has from 1 up to the limit of {MAX_RESULTS} results")));
            }
            names.push(ResultName { name, span, pack: pack.map(|count| count as u32) });
            if !self.cursor.eat(",") {
                self.cursor.expect("=")?;
                break;
            }
        }
        Ok(names)
    }

    #[inline]
    fn value_name(&mut self) -> Parsed<(&'a str, Span)> {
        let start = self.cursor.at;
        Ok((self.cursor.sigil_name(b'%')?, Span::new(start, self.cursor.last_end)))
    }

    /// The full name of the op written `word`, and its description.
    fn resolve_op(&mut self, word: &'a str) -> (Name, Option<&'a OpDef>) {
        let (dialects, default) = (self.dialects, self.context.default_dialect);
        *self.op_names.entry((word, default)).or_insert_with(|| {
            let prefixes = if word.contains('.') { &[][..] } else { &[default.as_str(), "builtin"] };
            let prefixed = prefixes.iter().find_map(|prefix| dialects.get(Name::new(&format!("{prefix}.{word}"))));
            prefixed.map_or_else(|| (Name::new(word), dialects.get(Name::new(word))), |def| (def.name, Some(def)))
        })
    }

    fn op(&mut self) -> Parsed<Op> {
        let (lead, start) = (self.cursor.last_end as u32, self.cursor.at as u32);
        let names = self.result_names()?;
        let result_count = names.iter().map(|name| name.pack.unwrap_or(1) as usize).sum();
        let name_at = self.cursor.at;
        let mut draft = self.spare_drafts.pop().unwrap_or_default();
        let has_line = self.scan_line(&mut draft.line).is_some();
        let (name, form) = match has_line.then(|| self.repeat_op(&mut draft)).flatten() {
            Some(repeated) => repeated,
            None => self.new_op(&mut draft, result_count, has_line)?,
        };
        let loc = self.cursor.last_end as u32;
        self.cursor.location()?;
        if !names.is_empty() && draft.results.len() != result_count {
            let message = format!("`{name}` has {} results here, but {result_count} are named", draft.results.len());
            return Err(Fault::fatal(Span::new(start as usize, name_at), message));
        }
        let first_hole = self.layout.holes.len() as u32;
        let mut op = self.assemble(&mut draft, name, form)?;
        op.results = self.define_results(&names, draft.results.iter().map(|&(_, ty)| ty))?;
        let (end, holes) = (self.cursor.last_end as u32, (first_hole, self.layout.holes.len() as u32));
        op.origin = Some(Origin { lead, start, name: name_at as u32, loc, end, holes, current: true, moved: false });
        draft.clear();
        self.spare_drafts.push(draft);
        Ok(op)
    }

    fn new_op(&mut self, draft: &mut Draft<'a>, result_count: usize, has_line: bool) -> Parsed<(Name, Form)> {
        self.is_unrepeatable = false;
        let (mut name, form) = self.op_body(draft, result_count)?;
        if self.dialects.has_carriers() && matches!(form, Form::Custom | Form::Generic) {
            name = draft.unwrap_carrier(name, self.dialects).unwrap_or(name);
        }
        if has_line {
            self.remember_op(draft, name, form);
        }
        Ok((name, form))
    }

    /// Reads from an op's name to its end, in the best form that fits.
    fn op_body(&mut self, draft: &mut Draft<'a>, result_count: usize) -> Parsed<(Name, Form)> {
        if self.cursor.peek() == b'"' {
            return self.generic_op(draft);
        }
        let start = self.cursor.at;
        self.cursor.track_bracket(&mut Vec::new())?;
        let word = self.cursor.word().map_err(|_| self.cursor.expected("an op"))?;
        let (name, def) = self.resolve_op(word);
        if let Some(def) = def.filter(|_| self.misfits.is_empty() || !self.misfits.contains(&start)) {
            let mark = self.cursor.mark();
            match self.custom_op(def, draft) {
                Ok(()) => return Ok((name, Form::Custom)),
                Err(fault) if fault.fatal => return Err(fault),
                Err(fault) => log::info!(
                    "{:?}: keeping `{name}` as written: {}",
                    self.cursor.source.excerpt(fault.span),
                    fault.message
                ),
            }
            if !draft.regions.is_empty() {
                self.misfits.insert(start);
            }
            draft.clear();
            self.cursor.reset(mark);
        } else if !name.contains('.') && !self.context.in_opaque && self.context.default_dialect != "std" {
            return Err(Fault::fatal(
                self.cursor.span_from(start),
                format!("`{word}` is not an op: it names no dialect"),
            ));
        }
        self.untyped_results += result_count;
        if self.untyped_results > MAX_RESULTS as usize + start {
            let message = format!("undescribed ops have more results than the limit of {MAX_RESULTS}");
            return Err(Fault::fatal(self.cursor.span_from(start), message));
        }
        self.opaque_op(draft)?;
        draft.results.resize(result_count, (0, Type::unknown()));
        Ok((name, Form::Opaque))
    }

    /// Reads a region of an op with this description, whose header may have named the entry block's `arguments`.
    fn region(&mut self, def: Option<&OpDef>, arguments: &[Argument<'a>]) -> Parsed<Region> {
        if !self.cursor.sees("{") {
            return Err(self.cursor.expected("a region"));
        } else if self.context.depth == MAX_NESTING {
            return Err(self.cursor.too_deep());
        }
        let has = |traits| def.is_some_and(|def| def.has(traits));
        let outer = self.context;
        self.context = Context {
            default_dialect: def.and_then(|def| def.default_dialect).unwrap_or(outer.default_dialect),
            depth: outer.depth + 1,
            fences: outer.fences + u32::from(def.is_none() || has(Traits::ISOLATED)),
            ordered: def.is_some() && !has(Traits::SYMBOL_TABLE),
            region_start: self.cursor.at,
            block_start: self.cursor.at,
            ..outer
        };
        let region = match has(Traits::FUNCTION | Traits::INITIALIZER | Traits::SYMBOL_TABLE) {
            true => self.in_new_scope(|reader| reader.blocks(arguments)),
            false => self.in_nested_scope(|reader| reader.blocks(arguments)),
        };
        self.context = outer;
        // What is wrong inside a region is wrong however the op around it is read.
        let region = region.and_then(|region| verify::branches(&region).map(|()| region));
        region.map_err(|fault| Fault::fatal(fault.span, fault.message))
    }

    fn blocks(&mut self, arguments: &[Argument<'a>]) -> Parsed<Region> {
        let opening = self.cursor.at;
        self.cursor.expect("{")?;
        let mut blocks = Vec::new();
        if !arguments.is_empty() || !matches!(self.cursor.peek(), b'^' | b'}') {
            let ops = self.spare_ops.pop().unwrap_or_default();
            blocks.push(Block { args: self.define_arguments(arguments)?, ops, ..Block::default() });
        }
        loop {
            match (self.cursor.peek(), blocks.last_mut()) {
                _ if self.cursor.at_end() => return Err(self.cursor.unclosed(opening)),
                (b'}', _) => break,
                (b'^', _) | (_, None) => blocks.push(self.block_header()?),
                (_, Some(block)) => {
                    let starts_module = self.context.depth == 1 && !self.context.ordered && block.ops.is_empty();
                    if !(starts_module && self.ops_in_parallel(&mut block.ops)?) {
                        block.ops.push(self.op()?);
                    }
                }
            }
        }
        let closing = Span::new(self.cursor.last_end, self.cursor.at + 1);
        self.cursor.expect("}")?;
        if let Some(entry) =
            blocks.first_mut().filter(|entry| entry.label.is_none() && entry.ops.capacity() <= MOST_REUSED_OPS)
        {
            let exact = entry.ops.drain(..).collect();
            self.spare_ops.push(std::mem::replace(&mut entry.ops, exact));
        }
        blocks.iter_mut().for_each(|block| block.ops.shrink_to_fit());
        blocks.shrink_to_fit();
        Ok(Region { blocks, closing: Some(closing) })
    }

    fn block_header(&mut self) -> Parsed<Block> {
        let lead = self.cursor.last_end;
        self.context.block_start = self.cursor.at;
        let label = self.label()?;
        let arguments = if self.cursor.sees("(") { self.list("(", ")", Self::typed_argument)? } else { Vec::new() };
        self.cursor.expect(":")?;
        let args = self.define_arguments(&arguments)?;
        Ok(Block { label: Some(label), args, ops: Vec::new(), header: Some(self.cursor.span_from(lead)) })
    }

    fn label(&mut self) -> Parsed<Name> {
        let label = self.cursor.sigil_name(b'^')?;
        Ok(self.cursor.name(&label[1..]))
    }

    /// `%name: type`, and any location.
    fn typed_argument(&mut self) -> Parsed<Argument<'a>> {
        let (name, span) = self.value_name()?;
        self.cursor.expect(":")?;
        Ok(Argument { name, span, ty: self.cursor.ty()?, loc: self.cursor.location()? })
    }

    /// Like [`Cursor::list`], for items that need the reader.
    fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.cursor.expect(open)?;
        let mut items = Vec::new();
        while self.cursor.list_goes_on(items.is_empty(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }
}
