//! The report as one page that needs no other file. Its script makes every element from the data, as text.

use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashMap;
use itertools::Itertools;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::report::inert_json;
use super::{Report, StateId};
use crate::text::Writer;

/// A longer line holds weights, and is cut short.
const MAX_LINE_BYTES: usize = 2000;
/// No more modules go into the page once they take this much of it, or once this much text has been read for it.
const MAX_PAGE_BYTES: usize = 12 << 20;
const MAX_READ_BYTES: usize = 2 << 30;
/// The input and the best two outcomes go in whatever their size.
const FEWEST_MODULES: usize = 3;

/// The text of some states. They have most lines in common, so each line is stored once.
#[derive(Default, Serialize)]
struct Texts {
    lines: Vec<String>,
    /// For each state, runs of `lines` as a start and a length.
    states: BTreeMap<StateId, Vec<(usize, usize)>>,
    #[serde(skip)]
    numbers: HashMap<String, usize>,
    #[serde(skip)]
    bytes: usize,
}

impl Texts {
    fn add(&mut self, state: StateId, text: &str) {
        let joined =
            |a: (usize, usize), b: (usize, usize)| if a.0 + a.1 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) };
        let runs = text.lines().map(|line| (self.number(line), 1)).coalesce(joined).collect_vec();
        self.bytes += runs.len() * "[1000,1],".len();
        self.states.insert(state, runs);
    }

    fn number(&mut self, line: &str) -> usize {
        let cut = (line.len() > MAX_LINE_BYTES).then(|| {
            let (start, rest) = line.split_at(line.floor_char_boundary(MAX_LINE_BYTES / 4));
            format!("{start} … {} more bytes, with digest {:016x}", rest.len(), xxh3_64(rest.as_bytes()))
        });
        let line = cut.as_deref().unwrap_or(line);
        *self.numbers.entry_ref(line).or_insert_with(|| {
            self.bytes += line.len();
            self.lines.push(line.to_owned());
            self.lines.len() - 1
        })
    }
}

impl Report<'_> {
    /// Writes a page with the outcomes, the graph of states, the pairs that commute, and diffs.
    pub fn write_html(&self, sink: &mut dyn Write) -> io::Result<()> {
        write!(
            sink,
            include_str!("page/page.html"),
            title = html_escape::encode_text(self.file),
            style = include_str!("page/page.css"),
            report = inert_json(self)?,
            texts = inert_json(&self.texts()?)?,
            script = concat!(include_str!("page/diff.js"), include_str!("page/graph.js"), include_str!("page/page.js")),
        )
    }

    /// The text of as many states as fit, those first that a reader is likeliest to ask for.
    fn texts(&self) -> io::Result<Texts> {
        let (found, graph) = (self.exploration, &self.exploration.graph);
        let outcomes = found.outcomes.iter().map(|outcome| outcome.state);
        let examples = self.pairs.iter().filter_map(|pair| Some((pair.example?, pair.steps)));
        let examples =
            examples.flat_map(|(state, [a, b])| [found.after_both(state, a, b), found.after_both(state, b, a)]);
        let wanted = [StateId::INPUT].into_iter().chain(outcomes.clone().take(FEWEST_MODULES - 1));
        let wanted = wanted.chain(examples.flatten().flatten()).chain(outcomes).chain((0..found.states()).map(StateId));
        let (writer, mut texts, mut read) = (Writer::new(graph.costs.dialects()), Texts::default(), 0);
        for state in wanted.unique() {
            if texts.states.len() >= FEWEST_MODULES && (texts.bytes > MAX_PAGE_BYTES || read > MAX_READ_BYTES) {
                break;
            }
            let text = writer.to_string(&*graph.module(state).map_err(io::Error::other)?);
            read += text.len();
            texts.add(state, &text);
        }
        Ok(texts)
    }
}
