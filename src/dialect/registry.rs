//! The set of ops that a run knows.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use hashbrown::{HashMap, HashSet};

use super::carrier::Carrier;
use super::{OpDef, Traits, load};
use crate::ir::{Attr, Name, Op};
use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Result, Source};

macro_rules! embedded {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../dialects/", $name)))),*] };
}

const BUILTIN: &[(&str, &str)] = embedded![
    "builtin.dialect",
    "arith.dialect",
    "math.dialect",
    "control.dialect",
    "tensor.dialect",
    "linalg.dialect",
    "stablehlo.dialect",
    "util.dialect",
    "flow.dialect",
    "hal.dialect",
    "iree-2020.dialect"
];

/// The files that are loaded only when they are asked for, by their names less the ending.
const OPTIONAL: &[(&str, &str)] = embedded!["onnx.dialect"];

/// What holds for all the ops of a dialect.
#[derive(Clone, Copy, Debug, Default)]
struct Settings {
    constant: Option<Name>,
    /// Its ops are written without its name.
    bare: bool,
    undescribed: Traits,
    carrier: Option<Carrier>,
}

/// Descriptions of ops: their syntax, effects and types.
///
/// ```
/// use eqopt::{dialect::Dialects, source::Source};
///
/// let mut dialects = Dialects::builtin();
/// let text = r#"(op acme.twice :operands ((x T)) :results ((y T)) :traits pure :syntax "$x attr-dict `:` type($y)")"#;
/// dialects.load(&Source::new("acme.dialect", text)?)?;
/// # Ok::<(), eqopt::source::Diagnostic>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Dialects {
    ops: HashMap<Name, Arc<OpDef>>,
    settings: HashMap<Name, Settings>,
    shaped_types: Vec<Name>,
    /// The cases of all enumerations and sets of flags.
    cases: HashSet<Name>,
    /// The op that each carrier stands for, by the carrier's name, its key and the key's value.
    carried: HashMap<(Name, Name, Attr), Name>,
    /// The `pattern` and `define` forms, for descriptions and rules to use.
    fragments: Vec<Sexp>,
}

impl Dialects {
    /// The dialects that come with eqopt.
    pub fn builtin() -> Self {
        static LOADED: LazyLock<Dialects> = LazyLock::new(|| {
            let mut dialects = Dialects::default();
            for (name, text) in BUILTIN {
                let loaded = Source::new(format!("<built-in>/{name}"), *text).and_then(|source| dialects.load(&source));
                loaded.expect("the built-in dialects are valid");
            }
            dialects
        });
        LOADED.clone()
    }

    /// Adds the optional built-in dialect called `name`, such as `onnx`, or else the file at that path.
    pub fn load_named(&mut self, name: impl AsRef<Path>) -> Result<()> {
        match OPTIONAL.iter().find(|(file, _)| file.strip_suffix(".dialect") == name.as_ref().to_str()) {
            Some((file, text)) => self.load(&Source::new(format!("<built-in>/{file}"), *text)?),
            None => self.load(&Source::open(name)?),
        }
    }

    /// Adds what a description file says. An op that is described again takes the new description.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<()> {
        for form in sexp::read(source)? {
            match form.call() {
                Some(("op", items)) => {
                    let ops = load::ops(&form, items, self)?;
                    self.carried.extend(ops.iter().filter_map(|def| {
                        def.carrier.map(|(carrier, value)| ((carrier.op, carrier.key, value), def.name))
                    }));
                    self.cases.extend(
                        ops.iter()
                            .take(1)
                            .flat_map(|def| def.attributes.iter())
                            .flat_map(|attribute| attribute.kind.cases()),
                    );
                    self.ops.extend(ops.into_iter().map(|def| (def.name, Arc::new(def))));
                }
                Some(("dialect", items)) => self.load_settings(&form, items)?,
                Some(("pattern" | "define", _)) => self.fragments.push(form),
                Some(("shaped-type", names)) => {
                    for name in names {
                        let word = name.word().filter(|word| word.starts_with('!'));
                        self.shaped_types
                            .push(word.ok_or_else(|| name.error("expected a name such as `!acme.array`"))?.into());
                    }
                }
                Some((head, _)) => {
                    return Err(form.unknown("form", head, ["op", "dialect", "shaped-type", "pattern", "define"]));
                }
                None => return Err(form.error("expected `(op …)`, `(dialect …)` or `(shaped-type …)`")),
            }
        }
        Ok(())
    }

    fn load_settings(&mut self, form: &Sexp, items: &[Sexp]) -> Result<()> {
        let arguments =
            Arguments::with_keys(items, &["constant", "bare", "undescribed", "carrier", "key", "attribute-prefix"])?;
        let [name] = arguments.exactly(form, "(dialect NAME :key value …)")?;
        let settings = Settings {
            constant: arguments.get("constant").map(|op| op.expect_atom("an op's name").map(Name::new)).transpose()?,
            bare: arguments.get("bare").is_some_and(|word| word.word() == Some("true")),
            undescribed: load::flags(arguments.items("undescribed"), "trait")?,
            carrier: arguments.get("carrier").map(|op| self.read_carrier(op, &arguments)).transpose()?,
        };
        self.settings.insert(name.expect_atom("a name")?.into(), settings);
        Ok(())
    }

    fn read_carrier(&self, op: &Sexp, arguments: &Arguments) -> Result<Carrier> {
        let name = |word: &Sexp| word.expect_atom("a name").map(Name::new);
        let def = self.get(name(op)?).filter(|def| def.carrier.is_none());
        let def = def.ok_or_else(|| op.error("expected an op that is described above, and is not carried itself"))?;
        let key = arguments.get("key").map(name).transpose()?.filter(|&key| def.attribute(key).is_some());
        let key = key.ok_or_else(|| op.error("expected `:key` and the attribute of this op that holds a name"))?;
        let prefix = arguments.get("attribute-prefix").map_or(Ok(Name::new("")), name)?;
        Ok(Carrier { op: def.name, key, prefix })
    }

    pub(super) fn carrier_of(&self, op: Name) -> Option<Carrier> {
        self.settings_of(op).carrier
    }

    pub(crate) fn has_carriers(&self) -> bool {
        !self.carried.is_empty()
    }

    /// The op that `carrier` stands for when its attribute `key` has this value.
    pub(super) fn carried(&self, carrier: Name, key: Name, value: Attr) -> Option<(&OpDef, Carrier)> {
        let def = self.get(*self.carried.get(&(carrier, key, value))?)?;
        Some((def, def.carrier?.0))
    }

    pub(crate) fn fragments(&self) -> &[Sexp] {
        &self.fragments
    }

    pub(crate) fn get(&self, name: Name) -> Option<&OpDef> {
        self.ops.get(&name).map(Arc::as_ref)
    }

    /// The description that `op` follows.
    pub(crate) fn describe(&self, op: &Op) -> Option<&OpDef> {
        op.is_described().then(|| self.get(op.name())).flatten()
    }

    /// What `op` promises. Of an op in a spelling that eqopt does not know, only the nature of its regions is trusted.
    pub(crate) fn traits(&self, op: &Op) -> Traits {
        match self.get(op.name()) {
            Some(def) if op.is_described() => def.traits,
            Some(def) => def.traits & (Traits::VERBATIM | Traits::SYMBOL_TABLE | Traits::INITIALIZER),
            None if op.regions().is_empty() => Traits::empty(),
            None => self.settings_of(op.name()).undescribed,
        }
    }

    fn settings_of(&self, op: Name) -> Settings {
        let dialect = op.split_once('.').map_or("", |(dialect, _)| dialect);
        self.settings.get(&Name::new(dialect)).copied().unwrap_or_default()
    }

    /// The op that makes constants beside the ops of `op`'s dialect.
    pub(crate) fn constant_op(&self, op: Name) -> Name {
        self.settings_of(op).constant.unwrap_or_else(|| Name::new("arith.constant"))
    }

    /// Whether `op` is always written without its dialect.
    pub(crate) fn is_bare(&self, op: Name) -> bool {
        self.settings.iter().any(|(dialect, settings)| {
            settings.bare && op.strip_prefix(dialect.as_str()).is_some_and(|rest| rest.starts_with('.'))
        })
    }

    /// Every description, in no particular order.
    pub(crate) fn ops(&self) -> impl Iterator<Item = &OpDef> {
        self.ops.values().map(Arc::as_ref)
    }

    pub(crate) fn has_case(&self, word: &str) -> bool {
        self.cases.contains(&Name::new(word))
    }

    pub(crate) fn shaped_types(&self) -> &[Name] {
        &self.shaped_types
    }
}
