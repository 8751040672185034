//! The modules that rule files import, and the calls that rules make to them.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::RuleSet;
use crate::dialect::Traits;
use crate::ir::{Attr, AttrKind, Module, Name, Op};
use crate::source::sexp::Sexp;
use crate::source::{Result, Source};
use crate::text;

/// One imported file.
#[derive(Debug)]
pub(crate) struct Import {
    /// Its ops, in a text that needs nothing else.
    pub module: Module,
    /// Tells this text from others, on every run.
    pub digest: u64,
}

impl Import {
    /// What rules call one of its symbols until that is copied into a module. No module has such a name.
    pub fn stand_in(&self, symbol: Name) -> Name {
        Name::new(&format!("{symbol} from {:016x}", self.digest))
    }
}

/// All the imports of a set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Imports {
    pub files: Vec<Arc<Import>>,
    /// For each stand-in, the position of its file, and of its op there.
    pub symbols: HashMap<Name, (usize, usize)>,
    /// The stand-in for each symbol that each rule file has imported.
    visible: HashMap<(Name, Name), Name>,
}

impl Imports {
    /// The op that a stand-in names.
    pub fn definition(&self, stand_in: Name) -> Option<&Op> {
        self.symbols.get(&stand_in).map(|&(file, position)| &self.files[file].module.ops()[position])
    }

    /// What `attr`, which is written at `place`, means: a symbol that its file imports is the imported one.
    pub(super) fn resolve(&self, attr: Attr, place: &Sexp) -> Result<Attr> {
        let Some((root, nested)) = attr.as_symbol().and_then(<[_]>::split_first) else { return Ok(attr) };
        let Some(&stand_in) = self.visible.get(&(place.place.source.name().into(), *root)) else { return Ok(attr) };
        nested.iter().try_fold(self.definition(stand_in), |outer, name| {
            let members = || outer.into_iter().flat_map(Op::children);
            let member = members().find(|member| member.symbol() == Some(*name));
            let known = members().filter_map(Op::symbol).map(|name| name.as_str());
            member.map(Some).ok_or_else(|| place.unknown("symbol", name, known))
        })?;
        Ok(Attr::new(AttrKind::Symbol([&[stand_in], nested].concat())))
    }
}

impl RuleSet {
    /// Loads the module that `name` gives the path of, for the rules after it in its file.
    pub(super) fn import(&mut self, name: &Sexp, folder: &Path) -> Result<()> {
        let (dialects, imports) = (&self.vocabulary.dialects, &mut self.vocabulary.imports);
        let source = Source::open(folder.join(name.expect_atom("a file")?))
            .map_err(|failure| if failure.place.is_some() { failure } else { name.error(failure.message) })?;
        let text = text::self_contained(&text::read(&source, dialects)?, dialects)?;
        let digest = crate::eval::digest(&text);
        let known = imports.files.iter().position(|file| file.digest == digest);
        let file = known.unwrap_or(imports.files.len());
        if known.is_none() {
            let source = Source::new(format!("{} (with aliases written out)", source.name()), text)?;
            imports.files.push(Arc::new(Import { module: text::read(&source, dialects)?, digest }));
        }
        let import = &imports.files[file];
        for (position, op) in import.module.ops().iter().enumerate() {
            let Some(symbol) = op.symbol() else { continue };
            if op.is("builtin.module")
                || !op.is_described() && dialects.get(op.name()).is_some_and(|def| def.has(Traits::FUNCTION))
            {
                return Err(name.error(format!(
                    "cannot import `@{symbol}`: it is a module, or in a form that eqopt does not know"
                )));
            }
            let stand_in = import.stand_in(symbol);
            imports.symbols.insert(stand_in, (file, position));
            let earlier = imports.visible.insert((name.place.source.name().into(), symbol), stand_in);
            if earlier.is_some_and(|earlier| earlier != stand_in) {
                return Err(name.error(format!("an earlier import of this file has a `@{symbol}` too")));
            }
        }
        Ok(())
    }
}
