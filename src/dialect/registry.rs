//! The set of ops that a run knows.

use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use hashbrown::{HashMap, HashSet};

use super::builtin::{self, OpForm, VALID};
use super::carrier::Carrier;
use super::{OpDef, Traits, load};
use crate::ir::{Attr, Name, Op};
use crate::source::sexp::{self, Arguments, Sexp};
use crate::source::{Result, Source};
use crate::syntax::read_type;

/// Where an op's description is.
#[derive(Clone, Debug)]
struct Listing {
    form: Arc<OpForm>,
    position: u32,
    /// How many ops were described before it first was.
    number: u32,
}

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
    ops: Arc<HashMap<Name, Listing>>,
    builtin_forms: Arc<Vec<Arc<OpForm>>>,
    /// They are those of [`Self::builtin`], and no others.
    is_stock: bool,
    settings: HashMap<Name, Settings>,
    shaped_types: Vec<Name>,
    /// The cases of the enumerations and sets of flags that are not built in.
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
            let ops = HashMap::with_capacity(builtin::ABOUT_OPS).into();
            let (mut dialects, mut forms) = (Dialects { ops, ..Dialects::default() }, Vec::new());
            for (name, text) in builtin::ALWAYS {
                for place in builtin::forms(&Source::builtin(name, text)) {
                    match builtin::op_names(place.text()) {
                        Some(names) => {
                            let form = Arc::new(OpForm { place: place.clone(), defs: OnceLock::new() });
                            dialects.list(forms.push_mut(form), names.map(Name::new));
                        }
                        None => sexp::read_part(&place).and_then(|forms| dialects.load_forms(forms)).expect(VALID),
                    }
                }
            }
            Dialects { builtin_forms: forms.into(), is_stock: true, ..dialects }
        });
        LOADED.clone()
    }

    /// Adds the optional built-in dialect called `name`, such as `onnx`, or else the file at that path.
    pub fn load_named(&mut self, name: impl AsRef<Path>) -> Result<()> {
        match builtin::OPTIONAL.iter().find(|(file, _)| file.strip_suffix(".dialect") == name.as_ref().to_str()) {
            Some((file, text)) => self.load(&Source::builtin(file, text)),
            None => self.load(&Source::open(name)?),
        }
    }

    /// Adds what a description file says. An op that is described again takes the new description.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<()> {
        self.is_stock = false;
        self.load_forms(sexp::read(source)?)
    }

    fn list(&mut self, form: &Arc<OpForm>, names: impl Iterator<Item = Name>) {
        let ops = Arc::make_mut(&mut self.ops);
        for (position, name) in (0..).zip(names) {
            let number = ops.get(&name).map_or(ops.len() as u32, |earlier| earlier.number);
            ops.insert(name, Listing { form: form.clone(), position, number });
        }
    }

    fn load_forms(&mut self, forms: Vec<Sexp>) -> Result<()> {
        for form in forms {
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
                    let form = Arc::new(OpForm { place: form.place, defs: ops.into() });
                    self.list(&form, form.defs().iter().map(|def| def.name));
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
        self.ops.get(&name).map(|listing| &listing.form.defs()[listing.position as usize])
    }

    /// The described ops, each with a number of its own, counted from zero.
    pub(crate) fn numbered(&self) -> impl ExactSizeIterator<Item = (Name, usize)> {
        self.ops.iter().map(|(name, listing)| (*name, listing.number as usize))
    }

    pub(crate) fn number(&self, name: Name) -> Option<usize> {
        self.ops.get(&name).map(|listing| listing.number as usize)
    }

    pub(crate) fn is_stock(&self) -> bool {
        self.is_stock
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
        self.ops.keys().filter_map(|&name| self.get(name))
    }

    pub(crate) fn has_case(&self, word: &str) -> bool {
        // No built-in case is also a type, and looking for one among them would read many forms.
        self.cases.contains(&Name::new(word))
            || read_type(word, &[]).is_err() && self.builtin_forms.iter().any(|form| form.has_case(word))
    }

    pub(crate) fn shaped_types(&self) -> &[Name] {
        &self.shaped_types
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn descriptions_read_on_demand_are_those_of_the_whole_files() {
        let (lazy, mut whole) = (Dialects::builtin(), Dialects::default());
        for (name, text) in builtin::ALWAYS {
            whole.load(&Source::builtin(name, text)).unwrap();
        }
        let listed = |dialects: &Dialects| {
            let ops = dialects.numbered().sorted().map(|(name, number)| format!("{number} {:?}", dialects.get(name)));
            ops.chain(dialects.settings.iter().map(|entry| format!("{entry:?}")).sorted()).collect_vec()
        };
        assert_eq!(listed(&lazy), listed(&whole));
        assert!(whole.cases.iter().all(|case| lazy.has_case(case)));
        assert!(!lazy.has_case("index"));
    }
}
