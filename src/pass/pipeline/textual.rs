//! MLIR's textual pipelines: `builtin.module(a{key=value},func.func(b))`.

use super::{Pipeline, Stage, Step};
use crate::pass::options::{find_outside_groups, part, trimmed};
use crate::pass::{Options, Registry, Setup};
use crate::source::{Excerpt, Result, Source, Span};

const MAX_DEPTH: usize = 32;

impl Pipeline {
    /// Reads a pipeline as `--pass-pipeline` takes it. The outer `builtin.module(…)` may be left out.
    pub fn parse(text: &str, registry: &Registry, setup: &Setup) -> Result<Self> {
        let source = Source::new("<pipeline>", text)?;
        let mut reader = Reader { rest: source.excerpt(Span::new(0, source.text().len())), registry, setup };
        let mut pipeline = reader.list(0, true)?;
        if !reader.rest.text().is_empty() {
            return Err(reader.rest.error("expected `,` or the end of the pipeline"));
        }
        if let [Stage::Nested { anchor, body }] = &mut pipeline.stages[..]
            && *anchor == "builtin.module"
        {
            return Ok(std::mem::take(body));
        }
        Ok(pipeline)
    }
}

struct Reader<'a> {
    rest: Excerpt,
    registry: &'a Registry,
    setup: &'a Setup<'a>,
}

impl Reader<'_> {
    fn take(&mut self, length: usize) -> Excerpt {
        let taken = part(&self.rest, 0, length);
        self.rest = trimmed(&part(&self.rest, length, self.rest.text().len()));
        taken
    }

    fn eat(&mut self, punctuation: char) -> Option<Excerpt> {
        self.rest.text().starts_with(punctuation).then(|| self.take(1))
    }

    fn list(&mut self, depth: usize, on_module: bool) -> Result<Pipeline> {
        let mut pipeline = Pipeline::default();
        self.take(0);
        while !self.rest.text().is_empty() && !self.rest.text().starts_with(')') {
            pipeline.stages.push(self.stage(depth, on_module)?);
            if self.eat(',').is_none() {
                break;
            }
        }
        Ok(pipeline)
    }

    fn stage(&mut self, depth: usize, on_module: bool) -> Result<Stage> {
        let length = self.rest.text().find(|next: char| next.is_ascii_whitespace() || ",(){}".contains(next));
        let name = self.take(length.unwrap_or(self.rest.text().len()));
        if name.text().is_empty() {
            return Err(name.error("expected the name of a pass"));
        }
        if let Some(open) = self.eat('(') {
            if depth == MAX_DEPTH {
                return Err(open.error(format!("pipelines nest past the limit of {MAX_DEPTH}")));
            }
            let anchor = if name.text() == "any" && depth == 0 { "builtin.module" } else { name.text() };
            if !anchor.contains('.') {
                return Err(name.error("expected the name of an op, such as `builtin.module` or `func.func`"));
            }
            let body = self.list(depth + 1, anchor == "builtin.module")?;
            self.eat(')').ok_or_else(|| open.error("this `(` is never closed"))?;
            return Ok(Stage::Nested { anchor: anchor.into(), body });
        }
        let (info, mut options) = (self.registry.expect(&name, on_module)?, Options::default());
        if let Some(open) = self.eat('{') {
            let length = find_outside_groups(&self.rest, |byte| byte == b'}')?;
            options = Options::parse(
                &self.take(length.ok_or_else(|| open.error("this `{` is never closed"))?),
                info.options,
            )?;
            self.eat('}');
        }
        Step::build(info, options, self.setup).map(Stage::Step)
    }
}
