//! Ops and values.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::layout::Origin;
use super::{Attr, Block, Dict, Name, Region, Type};
use crate::source::Span;

/// Ids from here up belong to values that no text names.
const FIRST_FRESH_ID: u64 = 1 << 32;

/// An SSA value. Values are equal when they are the same value, whatever type a use states.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub(crate) id: u64,
    /// The value's type.
    pub ty: Type,
}

impl Value {
    /// A new value. The writer gives it a name.
    pub fn new(ty: Type) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(FIRST_FRESH_ID);
        /// Threads take ids in runs, so that they seldom meet.
        const RUN: u64 = 1 << 10;
        thread_local!(static OWN: Cell<u64> = const { Cell::new(0) });
        let id = Some(OWN.get()).filter(|id| id % RUN != 0).unwrap_or_else(|| NEXT.fetch_add(RUN, Ordering::Relaxed));
        OWN.set(id + 1);
        Self { id, ty }
    }

    /// Whether a pass made the value, so that no text names it.
    pub(crate) fn is_fresh(self) -> bool {
        self.id >= FIRST_FRESH_ID
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// How an op is written, and so how much is known about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Described by a dialect file, and written in its custom form where that can express it.
    Custom,
    /// Described by a dialect file, and written in generic form.
    Generic,
    /// In generic form, and either undescribed or at odds with its description.
    Foreign,
    /// In a custom form that no description reads. Its operands, results, successors, symbols and regions are
    /// known, but not their roles or types. Only those can be edited, and only one for one.
    Opaque,
}

/// An operation.
///
/// An op that was read is written back as it stood, with its current operands, successors and regions. The setters
/// make the writer print it anew.
#[derive(Clone, Debug)]
pub struct Op {
    pub(crate) name: Name,
    pub(crate) form: Form,
    pub(crate) operands: SmallVec<[Value; 2]>,
    pub(crate) results: SmallVec<[Value; 1]>,
    pub(crate) props: Dict,
    pub(crate) attrs: Dict,
    pub(crate) regions: ThinVec<Region>,
    pub(crate) successors: ThinVec<Name>,
    pub(crate) origin: Option<Origin>,
}

impl Op {
    /// A described op with new results.
    pub fn new(name: impl Into<Name>, operands: &[Value], result_types: &[Type]) -> Self {
        Self {
            name: name.into(),
            form: Form::Custom,
            operands: operands.into(),
            results: result_types.iter().map(|&ty| Value::new(ty)).collect(),
            props: Dict::default(),
            attrs: Dict::default(),
            regions: ThinVec::new(),
            successors: ThinVec::new(),
            origin: None,
        }
    }

    /// Like [`Self::new`], for an op that records the sizes of its groups of operands.
    pub fn grouped(name: impl Into<Name>, groups: &[&[Value]], result_types: &[Type]) -> Self {
        let sizes = Attr::ints(groups.iter().map(|group| group.len() as i64));
        Self::new(name, &groups.concat(), result_types).with_prop(Self::SEGMENTS, sizes)
    }

    /// The property that holds the sizes of an op's groups of operands.
    pub const SEGMENTS: &str = "operandSegmentSizes";

    /// Sets a property, if `value` is one.
    pub fn with_prop(mut self, key: &str, value: impl Into<Option<Attr>>) -> Self {
        if let Some(value) = value.into() {
            self.set_props(self.props.with(key, value));
        }
        self
    }

    /// Adds a region.
    pub fn with_region(mut self, region: Region) -> Self {
        self.regions.push(region);
        self.reprint();
        self
    }

    /// Gives this op the `loc(…)` of `other`, and its position for diagnostics.
    pub fn located_at(mut self, other: &Op) -> Self {
        self.origin = other.origin.map(|origin| Origin { current: false, moved: true, ..origin });
        self
    }

    /// The full name, such as `func.return`.
    pub fn name(&self) -> Name {
        self.name
    }

    /// How the op is written.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Whether a dialect file describes the op.
    pub fn is_described(&self) -> bool {
        matches!(self.form, Form::Custom | Form::Generic)
    }

    /// Whether this is the described op `name`, so that its operands and properties mean what they should.
    pub fn is(&self, name: &str) -> bool {
        self.is_described() && self.name == name
    }

    /// The operands.
    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    /// The operands, to be replaced by values of the same types.
    pub fn operands_mut(&mut self) -> &mut [Value] {
        &mut self.operands
    }

    /// One group of operands, for an op that records their sizes.
    pub fn operand_group(&self, index: usize) -> Option<&[Value]> {
        let sizes = self.props.get(Self::SEGMENTS)?.as_array()?;
        let size = |size: &Attr| usize::try_from(size.as_i64()?).ok();
        let start = sizes.get(..index)?.iter().map(size).sum::<Option<usize>>()?;
        self.operands.get(start..start + size(sizes.get(index)?)?)
    }

    /// The results.
    pub fn results(&self) -> &[Value] {
        &self.results
    }

    /// The attributes that are part of the op's meaning. Those of a described op are in plain form: enumerations
    /// are keywords, sets of flags are arrays of keywords, lists of sizes are arrays, and defaults are left out.
    pub fn props(&self) -> Dict {
        self.props
    }

    /// The annotations: attributes that the op's description does not name.
    pub fn attrs(&self) -> Dict {
        self.attrs
    }

    /// The property or annotation named `key`.
    pub fn get(&self, key: &str) -> Option<Attr> {
        self.props.get(key).or_else(|| self.attrs.get(key))
    }

    /// The regions.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The regions, to be edited. Call [`Self::reprint`] after changing the arguments of an entry block.
    pub fn regions_mut(&mut self) -> &mut [Region] {
        &mut self.regions
    }

    /// The first block of the first region.
    pub fn body(&self) -> Option<&Block> {
        self.regions.first()?.blocks.first()
    }

    /// The first block of the first region, to be edited.
    pub fn body_mut(&mut self) -> Option<&mut Block> {
        self.regions.first_mut()?.blocks.first_mut()
    }

    /// The labels of the blocks that the op can branch to.
    pub fn successors(&self) -> &[Name] {
        &self.successors
    }

    /// Replaces the operands.
    pub fn set_operands(&mut self, operands: &[Value]) {
        self.operands = operands.into();
        self.reprint();
    }

    /// Replaces the results.
    pub fn set_results(&mut self, results: &[Value]) {
        self.results = results.into();
        self.reprint();
    }

    /// Replaces the properties.
    pub fn set_props(&mut self, props: Dict) {
        if std::mem::replace(&mut self.props, props) != props {
            self.reprint();
        }
    }

    /// Sets a property, or removes it for `None`.
    pub fn set_prop(&mut self, key: &str, value: impl Into<Option<Attr>>) {
        self.set_props(self.props.updated(key, value.into()));
    }

    /// Sets an annotation, or removes it for `None`.
    pub fn set_attr(&mut self, key: &str, value: impl Into<Option<Attr>>) {
        self.set_attrs(self.attrs.updated(key, value.into()));
    }

    /// A cheap copy of the op's name and attributes, to be read while the op is edited.
    pub(crate) fn without_regions(&self) -> Op {
        Op { props: self.props, attrs: self.attrs, ..Op::new(self.name, &[], &[]) }
    }

    /// Becomes `new`, but keeps its own results and its place in the text.
    pub fn replace_with(&mut self, new: Op) {
        let origin = self.origin.map(|origin| Origin { current: false, ..origin });
        *self = Op { results: std::mem::take(&mut self.results), origin, ..new };
    }

    /// Replaces the annotations.
    pub fn set_attrs(&mut self, attrs: Dict) {
        if std::mem::replace(&mut self.attrs, attrs) != attrs {
            self.reprint();
        }
    }

    /// Makes the writer print the op anew. An opaque op can only be copied, so this does nothing to it.
    pub fn reprint(&mut self) {
        if let Some(origin) = &mut self.origin {
            origin.current &= self.form == Form::Opaque;
        }
    }

    /// Where the op's name stands in the module's text, or that of the op that it was made from.
    pub fn span(&self) -> Option<Span> {
        self.origin.map(|origin| Span { start: origin.name, end: origin.loc })
    }

    /// The blocks of all regions.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.regions.iter().flat_map(|region| &region.blocks)
    }

    /// The blocks of all regions, to be edited.
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.regions.iter_mut().flat_map(|region| &mut region.blocks)
    }

    /// The ops directly in the regions.
    pub fn children(&self) -> impl Iterator<Item = &Op> {
        self.blocks().flat_map(|block| &block.ops)
    }

    /// The ops directly in the regions, to be edited.
    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Op> {
        self.blocks_mut().flat_map(|block| &mut block.ops)
    }

    /// Visits this op and then those inside it, in the order of the text.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// Like [`Self::walk`], with the ops open to edits.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        visit(self);
        self.children_mut().for_each(|child| child.walk_mut(visit));
    }

    /// Replaces the uses of values, here and in the ops inside.
    pub fn replace_uses(&mut self, replacements: &HashMap<Value, Value>) {
        self.walk_mut(&mut |op| {
            for operand in &mut op.operands {
                operand.id = replacements.get(operand).map_or(operand.id, |new| new.id);
            }
        });
    }

    /// A copy for another place in the same module. It defines new values, which are added to `mapping`, and uses
    /// what `mapping` gives for the values that it takes from outside.
    pub fn duplicate(&self, mapping: &mut HashMap<Value, Value>) -> Op {
        let mut copy = self.clone();
        let mut renew = |value: &mut Value| {
            let old = std::mem::replace(value, Value::new(value.ty));
            mapping.insert(old, *value);
        };
        copy.walk_mut(&mut |op| {
            op.results.iter_mut().for_each(&mut renew);
            op.blocks_mut().flat_map(|block| &mut block.args).for_each(&mut renew);
            op.origin.iter_mut().for_each(|origin| origin.moved = true);
        });
        copy.replace_uses(mapping);
        copy
    }
}
