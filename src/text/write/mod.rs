//! Writing a module: text that no pass touched is copied, and the rest is printed.

mod carrier;
mod custom;
mod function;
mod generic;
mod hooks;
mod names;
mod output;
mod parallel;

use std::io::{self, Write};
use std::iter;
use std::rc::Rc;

use hashbrown::HashMap;

use self::custom::Format;
use self::names::Names;
use self::output::Output;
use crate::dialect::{Dialects, Traits};
use crate::ir::layout::{Layout, Origin, ResourceEntry, SYMBOLS, Slot};
use crate::ir::{Attr, Block, Form, Module, Name, Op, Region};
use crate::source::Span;
use crate::syntax::Cursor;

/// Writes modules as text.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    dialects: &'a Dialects,
    keep_comments: bool,
}

impl<'a> Writer<'a> {
    /// A writer that drops comments. `dialects` must be those that the module was read with.
    pub fn new(dialects: &'a Dialects) -> Self {
        Self { dialects, keep_comments: false }
    }

    /// Whether comments are written too.
    pub fn keep_comments(self, keep_comments: bool) -> Self {
        Self { keep_comments, ..self }
    }

    /// Writes `module` to `sink`, which needs no buffer of its own.
    pub fn write(&self, module: &Module, sink: &mut dyn Write) -> io::Result<()> {
        let out = Output::new(module.source.text(), &module.layout, self.keep_comments, sink);
        let mut printer = Printer::new(module, self.dialects, out, Names::new(module.layout.next_number));
        printer.top_level();
        printer.out.finish()
    }

    /// The text of `module`.
    pub fn to_string(&self, module: &Module) -> String {
        let mut bytes = Vec::new();
        self.write(module, &mut bytes).expect("a vector takes every write");
        String::from_utf8(bytes).expect("the writer splits text only between tokens")
    }
}

/// The blank space that starts a line: some from the text, and then some spaces.
#[derive(Clone, Copy, Default)]
struct Indent<'a> {
    copied: &'a str,
    spaces: usize,
}

struct Printer<'a> {
    out: Output<'a>,
    dialects: &'a Dialects,
    module: &'a Module,
    layout: &'a Layout,
    names: Names,
    indent: Indent<'a>,
    /// The last op had no place in the text, so the next must start a line even if it did not.
    after_new_op: bool,
    /// The current block is directly in a `func.func`, where `return` and `call` need no prefix.
    in_func: bool,
    formats: HashMap<Name, Rc<Format<'a>>>,
}

/// Where a [`Printer`] stands, for another to go on from.
#[derive(Clone, Copy)]
struct Stance<'a> {
    module: &'a Module,
    dialects: &'a Dialects,
    indent: Indent<'a>,
    in_func: bool,
}

impl<'a> Stance<'a> {
    /// A printer of a part, into `text`.
    fn printer(self, names: Names, text: &'a mut Vec<u8>) -> Printer<'a> {
        let Self { module, dialects, indent, in_func } = self;
        let out = Output::new(module.source.text(), &module.layout, false, text).continuing();
        Printer { indent, in_func, ..Printer::new(module, dialects, out, names) }
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, dialects: &'a Dialects, out: Output<'a>, names: Names) -> Self {
        let (layout, indent, formats) = (&module.layout, Indent::default(), HashMap::new());
        Self { out, dialects, module, layout, names, indent, after_new_op: false, in_func: false, formats }
    }

    fn stance(&self) -> Stance<'a> {
        Stance { module: self.module, dialects: self.dialects, indent: self.indent, in_func: self.in_func }
    }

    fn top_level(&mut self) {
        // The directives after the last op, which are locations and resources, need no care.
        let (mut leading, mut end) = (&self.layout.directives[..], self.layout.tail);
        while let Some((last, others)) = leading.split_last().filter(|(last, _)| last.end == end) {
            (leading, end) = (others, last.start);
        }
        let mut directives = leading.iter().peekable();
        let mut ops = self.module.root.body().map_or(&[][..], |body| &body.ops);
        while directives.peek().is_some()
            && let Some(op) = ops.split_off_first()
        {
            // An alias must come before its uses, which a pass may have copied from further down.
            let mut reach = op.origin.map_or(0, |origin| origin.start);
            if directives.peek().is_some_and(|next| next.end > reach) {
                op.walk(&mut |inner| reach = reach.max(inner.origin.map_or(0, |origin| origin.start)));
            }
            while let Some(&directive) = directives.next_if(|directive| directive.end <= reach) {
                let next_in_place =
                    || iter::once(op).chain(ops).find_map(|op| op.origin.filter(|origin| !origin.moved));
                if self.out.keeps_comments() && next_in_place().is_some_and(|next| next.start < directive.start) {
                    self.hoisted_directive(directive);
                } else {
                    self.directive(directive);
                }
            }
            self.op(op);
        }
        self.table_ops(ops);
        directives.chain(&self.layout.directives[leading.len()..]).for_each(|&directive| self.directive(directive));
        self.out.catch_up(self.layout.tail);
        self.out.copy(Span { start: self.layout.tail, end: self.layout.span.end });
    }

    /// Copies an alias definition, or a metadata section less its dropped resources.
    fn directive(&mut self, span: Span) {
        self.lead(span);
        let is_dropped = |entry: &&ResourceEntry| self.module.dropped_resources.contains(&entry.name);
        let (text, mut from) = (self.module.source.text(), span.start as usize);
        let before = |at| self.layout.resources.partition_point(|entry| entry.span.start < at);
        for entry in self.layout.resources[before(span.start)..before(span.end)].iter().filter(is_dropped) {
            let before = text[from..entry.span.start as usize].trim_end();
            let after = &text[entry.span.end as usize..span.end as usize];
            // One comma goes with the entry: the one before it if that is still there, or else the one after.
            let next = after.trim_start().strip_prefix(',').filter(|_| !before.ends_with(',')).unwrap_or(after);
            self.out.copy(Span::new(from, from + before.strip_suffix(',').unwrap_or(before).len()));
            from = span.end as usize - next.len();
        }
        self.out.copy(Span::new(from, span.end as usize));
    }

    /// Writes a directive ahead of its place. The comments before it stay behind.
    fn hoisted_directive(&mut self, span: Span) {
        let start = Cursor::new(&self.module.source, span.range(), &[]).at;
        self.new_line();
        self.out.text(&self.module.source.text()[start..span.end as usize]);
        self.after_new_op = true;
    }

    /// Prepares to copy `span`, which starts with the blank space before something that stays in its place.
    #[inline]
    fn lead(&mut self, span: Span) {
        self.out.catch_up(span.start);
        if std::mem::take(&mut self.after_new_op)
            && !self.module.source.text()[span.start as usize..].trim_start_matches([' ', '\t']).starts_with('\n')
        {
            self.new_line();
        }
    }

    fn new_line(&mut self) {
        if !self.out.is_empty() {
            self.out.text("\n");
            self.out.text(self.indent.copied);
            (0..self.indent.spaces).for_each(|_| self.out.text(" "));
        }
    }

    fn op(&mut self, op: &'a Op) {
        let in_place = op.origin.filter(|origin| !origin.moved);
        match in_place {
            // The blank space that set the op apart from a removed one must not start the text.
            Some(origin) if origin.lead > self.layout.span.start && self.out.is_untouched() => {}
            Some(origin) => {
                self.lead(Span { start: origin.lead, end: origin.start });
                self.out.copy(Span { start: origin.lead, end: origin.start });
            }
            None => self.new_line(),
        }
        let is_function =
            !op.regions().is_empty() && self.dialects.traits(op).intersects(Traits::FUNCTION | Traits::INITIALIZER);
        let outer_names = is_function.then(|| self.names.enter(op));
        match op.origin.filter(|origin| origin.current) {
            Some(origin) => self.copy_op(op, origin),
            None => self.print_op(op),
        }
        outer_names.inspect(|&outer| self.names.leave(outer));
        self.after_new_op = in_place.is_none();
    }

    /// Prints from the op's name to its end.
    fn op_body(&mut self, op: &'a Op) {
        let def = self.dialects.describe(op);
        if let Some(carrier) = def.and_then(|def| self.dialects.wrap_in_carrier(op, def)) {
            return self.carrier(&carrier);
        }
        match def.filter(|_| op.form() == Form::Custom).and_then(|def| self.subject(op, def)) {
            Some(subject) => self.custom_op(subject),
            None => self.generic_op(op, def),
        }
    }

    fn print_op(&mut self, op: &'a Op) {
        self.results(op);
        self.op_body(op);
        if let Some(origin) = op.origin {
            self.out.text(&self.module.source.text()[origin.loc as usize..origin.end as usize]);
            if !origin.moved {
                self.out.skip_to(origin.end);
            }
        }
    }

    /// Copies the op's text, with its current operands, successors and regions.
    #[inline]
    fn copy_op(&mut self, op: &'a Op, origin: Origin) {
        let mut from = origin.start;
        if origin.moved {
            self.results(op);
            from = origin.name;
            let text = &self.module.source.text()[from as usize..];
            let word = text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.')).next().unwrap_or_default();
            if !word.is_empty() && !word.contains('.') && op.name() != word && !self.may_omit_dialect(op) {
                write!(self.out, "{}.", op.name().split_once('.').unwrap_or_default().0);
            }
        }
        let mut last_argument = None;
        for hole in &self.layout.holes[origin.holes()] {
            let value = match hole.slot {
                Slot::Operand { index, was } => Some((op.operands[index as usize], was)),
                Slot::Argument { region, index, was } => {
                    Some((op.regions[region as usize].blocks[0].args[index as usize], was))
                }
                _ => None,
            };
            match (value, last_argument) {
                (Some((value, was)), _) if value.id == u64::from(was) => continue,
                // One name in a header can stand for an argument of each of several regions.
                (Some((value, _)), Some(twin)) if hole.span.start < from => {
                    self.names.share(value, twin);
                    continue;
                }
                _ => {}
            }
            self.out.copy(Span { start: from, end: hole.span.start });
            from = hole.span.end;
            last_argument = value.map(|(value, _)| value);
            match hole.slot {
                Slot::Region(index) => self.region_of(op, &op.regions[index as usize], Some(hole.span.start), false),
                Slot::Successor(index) => self.out.text(&format!("^{}", op.successors[index as usize])),
                Slot::Symbol(index) => self.symbol(op, index, hole.span),
                _ => last_argument.into_iter().for_each(|value| self.value(value)),
            }
        }
        self.out.copy(Span { start: from, end: origin.end });
    }

    /// Writes a symbol reference of an opaque op, in its first spelling if it still names the same symbol.
    fn symbol(&mut self, op: &Op, index: u32, span: Span) {
        let symbol =
            op.props().get(SYMBOLS).and_then(Attr::as_array).and_then(|symbols| symbols.get(index as usize).copied());
        let (written, current) =
            (&self.module.source.text()[span.range()], symbol.map(|symbol| symbol.to_string()).unwrap_or_default());
        if written == current || crate::syntax::read_attr(written, &[]).ok() == symbol {
            self.out.copy(span)
        } else {
            self.out.text(&current)
        }
    }

    /// Writes a region of `op`. `opening` is where the text has its brace, if the op is being copied. An entry block
    /// that was written without a label gets one only if `label_entry`.
    fn region_of(&mut self, op: &'a Op, region: &'a Region, opening: Option<u32>, label_entry: bool) {
        let in_place = op.origin.is_some_and(|origin| !origin.moved);
        match opening {
            Some(start) => self.out.copy(Span { start, end: start + 1 }),
            None => self.out.text("{"),
        }
        let in_func = op.name() == "func.func" && op.form() == Form::Custom && !label_entry;
        let outer = (self.indent, std::mem::replace(&mut self.in_func, in_func));
        self.after_new_op = false;
        for (index, block) in region.blocks.iter().enumerate() {
            self.indent = outer.0;
            // In generic form, braces with nothing between them hold no block.
            let is_emptied = block.ops.is_empty() && matches!(op.form(), Form::Generic | Form::Foreign);
            let is_labelled = index > 0 || label_entry || is_emptied || block.header.is_some() && opening.is_some();
            match block.header.filter(|_| in_place && block.args.iter().all(|arg| !arg.is_fresh())) {
                _ if !is_labelled => {}
                Some(header) => {
                    self.lead(header);
                    self.out.copy(header);
                }
                None => self.block_header(region, block),
            }
            self.indent = self.indent_of(block).unwrap_or(Indent { spaces: outer.0.spaces + 2, ..outer.0 });
            if std::ptr::eq(op, self.module.top()) {
                self.table_ops(&block.ops);
            } else {
                block.ops.iter().for_each(|inner| self.op(inner));
            }
            if opening.is_none() && label_entry {
                self.implied_terminator(op, block);
            }
        }
        (self.indent, self.in_func) = outer;
        match region.closing.filter(|_| in_place) {
            Some(closing) => {
                self.lead(closing);
                self.out.copy(closing);
            }
            None => {
                self.new_line();
                self.out.text("}");
            }
        }
    }

    /// The indentation of the first op that starts a line in its own place.
    fn indent_of(&self, block: &Block) -> Option<Indent<'a>> {
        let text = self.module.source.text();
        let mut in_place = block.ops.iter().filter_map(|op| op.origin.filter(|origin| !origin.moved));
        let (_, copied) =
            in_place.find_map(|origin| text[origin.lead as usize..origin.start as usize].rsplit_once('\n'))?;
        Some(Indent { copied, spaces: 0 })
    }

    fn block_header(&mut self, region: &Region, block: &Block) {
        self.new_line();
        let mut label = block.label.map_or("bb0".into(), |label| label.to_string());
        while block.label.is_none()
            && region.blocks.iter().any(|other| other.label.is_some_and(|taken| *taken == label))
        {
            label.push('_');
        }
        write!(self.out, "^{label}");
        if !block.args.is_empty() {
            self.list("(", &block.args, ")", |printer, &arg| printer.typed_argument(arg, Default::default()));
        }
        self.out.text(":");
        self.after_new_op = true;
    }

    /// Writes `items` with commas between them.
    fn list<T>(
        &mut self,
        open: &str,
        items: impl IntoIterator<Item = T>,
        close: &str,
        mut item: impl FnMut(&mut Self, T),
    ) {
        self.out.text(open);
        for (index, next) in items.into_iter().enumerate() {
            self.out.text(if index == 0 { "" } else { ", " });
            item(self, next);
        }
        self.out.text(close);
    }
}
