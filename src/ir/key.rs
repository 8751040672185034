//! Comparing ops up to the names of their values.

use hashbrown::HashMap;

use super::{Form, Op, Value};

/// Equal for two ops of one module exactly when they differ only in the names of the values that they define.
/// Opaque ops are equal only if they are copies of one piece of text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StructureKey(Vec<u64>);

impl StructureKey {
    /// The key of `op`. `outside` numbers the values that it takes from outside.
    pub fn new(op: &Op, mut outside: impl FnMut(Value) -> u64) -> Self {
        let mut inside = HashMap::new();
        op.walk(&mut |op| {
            for &value in op.results().iter().chain(op.blocks().flat_map(|block| &block.args)) {
                inside.insert(value, inside.len() as u64);
            }
        });
        let mut words = Vec::new();
        op.walk(&mut |op| {
            let text = op.origin.filter(|_| op.form == Form::Opaque).map_or(0, |origin| u64::from(origin.name) + 1);
            words.extend([op.name.address(), op.props.address(), op.attrs.address(), text]);
            words.extend(
                [op.operands.len(), op.results.len(), op.successors.len(), op.regions.len()].map(|count| count as u64),
            );
            words.extend(
                op.operands
                    .iter()
                    .map(|&value| inside.get(&value).map_or_else(|| 2 * outside(value), |number| 2 * number + 1)),
            );
            words.extend(op.results.iter().map(|value| value.ty.address()));
            words.extend(op.successors.iter().map(|label| label.address()));
            words.extend(op.regions.iter().map(|region| region.blocks.len() as u64));
            for region in &op.regions {
                for (position, block) in region.blocks.iter().enumerate() {
                    let label = block.label.filter(|_| position > 0).map_or(0, |label| label.address());
                    words.extend([label, block.args.len() as u64, block.ops.len() as u64]);
                    words.extend(block.args.iter().map(|value| value.ty.address()));
                }
            }
        });
        Self(words)
    }
}
