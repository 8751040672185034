//! The stream being written: copied text, less its comments, and printed text.

use std::fmt;
use std::io::{self, BufWriter, Write};

use crate::ir::layout::Layout;
use crate::source::Span;

/// For a longer write, Linux caches the file in huge pages, which a virtual machine is slow to supply.
const LONGEST_WRITE: usize = 1 << 18;

pub(super) struct Output<'a> {
    sink: BufWriter<&'a mut dyn Write>,
    /// The first error. Nothing is written after it.
    status: io::Result<()>,
    source: &'a str,
    comments: &'a [Span],
    keep_comments: bool,
    /// Text to copy. Adjacent pieces join, so an untouched module is one write.
    pending: Span,
    /// How far the source has been copied or passed over.
    reached: u32,
    /// Where the module ends. Imported text lies past it.
    end: u32,
    last_byte: Option<u8>,
}

impl<'a> Output<'a> {
    pub fn new(source: &'a str, layout: &'a Layout, keep_comments: bool, sink: &'a mut dyn Write) -> Self {
        let (sink, reached) = (BufWriter::with_capacity(1 << 16, sink), layout.span.start);
        let pending = Span { start: reached, end: reached };
        Self {
            sink,
            status: Ok(()),
            source,
            comments: &layout.comments,
            keep_comments,
            pending,
            reached,
            end: layout.span.end,
            last_byte: None,
        }
    }

    /// Makes this the stream of a part that other text comes before.
    pub fn continuing(self) -> Self {
        Self { last_byte: Some(b' '), ..self }
    }

    pub fn keeps_comments(&self) -> bool {
        self.keep_comments
    }

    /// Whether nothing has been written, and no comment is owed.
    pub fn is_untouched(&self) -> bool {
        self.last_byte.is_none() && self.pending.start == self.pending.end && !self.keep_comments
    }

    pub fn is_empty(&mut self) -> bool {
        self.flush_pending();
        self.last_byte.is_none()
    }

    #[inline]
    pub fn copy(&mut self, span: Span) {
        if span.start != self.pending.end {
            self.flush_pending();
            self.pending.start = span.start;
        }
        self.pending.end = span.end;
    }

    /// Notes that the source up to `end` has been written in another way.
    pub fn skip_to(&mut self, end: u32) {
        if end <= self.end {
            self.reached = self.reached.max(end);
        }
    }

    /// Writes the comments that stood ahead of removed ops, from the text last copied up to `end`.
    #[inline]
    pub fn catch_up(&mut self, end: u32) {
        if !self.keep_comments || end == self.pending.end {
            return;
        }
        self.flush_pending();
        for comment in self.comments_in(Span { start: self.reached.min(end), end }) {
            let line = self.source[..comment.start as usize].trim_end_matches([' ', '\t']).len();
            write!(self, "\n{}", &self.source[line..comment.end as usize]);
            if !self.source[end as usize..].starts_with('\n') {
                self.text("\n");
            }
        }
        self.skip_to(end);
    }

    fn comments_in(&self, span: Span) -> &'a [Span] {
        let before = |at| self.comments.partition_point(|comment| comment.start < at);
        &self.comments[before(span.start)..before(span.end)]
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if self.pending.start != self.pending.end {
            self.flush_pending();
        }
        self.raw(bytes);
    }

    /// Lets `write!` print here.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        struct Adapter<'a, 'b>(&'a mut Output<'b>);
        impl fmt::Write for Adapter<'_, '_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.text(text);
                Ok(())
            }
        }
        fmt::write(&mut Adapter(self), arguments).expect("neither the adapter nor what it prints can fail");
    }

    #[inline]
    fn raw(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        if let (Some(&last), Ok(())) = (text.last(), &self.status) {
            self.last_byte = Some(last);
            self.status = self.sink.write_all(text);
        }
    }

    fn flush_pending(&mut self) {
        let span = self.pending;
        if span.start == span.end {
            return;
        }
        self.pending.start = span.end;
        self.skip_to(span.end);
        let mut from = span.start as usize;
        for comment in if self.keep_comments { &[] } else { self.comments_in(span) } {
            let before = self.source[from..comment.start as usize].trim_end_matches([' ', '\t']);
            self.raw(before.strip_suffix('\n').unwrap_or(before));
            // A comment on a line of its own takes one line break with it: at the very start, the one after it.
            from = (comment.end + u32::from(self.last_byte.is_none() && before.is_empty())).min(span.end) as usize;
        }
        self.source.as_bytes()[from..span.end as usize].chunks(LONGEST_WRITE).for_each(|part| self.raw(part));
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush_pending();
        if !self.keep_comments && self.last_byte.is_some_and(|byte| byte != b'\n') {
            self.raw("\n");
        }
        self.flush()
    }

    pub fn flush(mut self) -> io::Result<()> {
        self.flush_pending();
        self.status.and_then(|()| self.sink.flush())
    }
}
