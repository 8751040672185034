//! `fold-constants` as a rule like any other, with a variant for each pure op.

use itertools::Itertools;

use crate::dialect::{Arity, OpDef, Traits};
use crate::ir::{Attr, Op, Value};
use crate::rule::{Action, OpPattern, Operand, RuleSet, Step, Variant};

/// For each pure op without a region, the pattern of it over constants.
pub(super) fn variants(rules: &RuleSet, rule: usize) -> Vec<Variant> {
    let can_fold = |def: &&OpDef| {
        def.has(Traits::PURE)
            && def.regions.is_empty()
            && !def.has_segments()
            && def.operands.first().is_some_and(|group| group.arity == Arity::One)
    };
    let variant = |def: &OpDef| {
        let count = def.operands.iter().filter(|group| group.arity == Arity::One).count();
        let op = OpPattern {
            term: 0,
            name: def.name,
            operands: vec![(1..=count).map(Operand::One).collect()],
            attributes: Vec::new(),
            rest: None,
            body: None,
            kept: true,
            searches: false,
            place: rules.rules[rule].place.clone(),
        };
        Variant {
            rule,
            roots: vec![0],
            steps: [Step::Op(op.into())]
                .into_iter()
                .chain((1..=count).map(|slot| Step::Constant(slot, None)))
                .collect(),
            guards: Vec::new(),
            guard_inputs: None,
            action: Action::Replace(Vec::new()),
            slots: count + 1,
            depth: 1,
            dropped: (1..=count).collect(),
            grows: false,
            computes_constant: false,
            uses_arguments: false,
        }
    };
    rules.dialects().ops().filter(can_fold).sorted_by_key(|def| def.name.as_str()).map(variant).collect()
}

/// `function`, which applies one op to constants, with the constants that the op folds to in its place.
pub(super) fn fold(function: &Op, max_elements: u64) -> Option<Op> {
    let [constants @ .., op, _] = &function.body()?.ops[..] else { return None };
    let value = |operand: &Value| constants.iter().find(|constant| constant.results() == [*operand])?.get("value");
    let operands: Vec<Attr> = op.operands().iter().map(value).collect::<Option<_>>()?;
    let types = op.results().iter().map(|result| result.ty).collect_vec();
    let (values, name) =
        (crate::eval::fold(op.name(), op.props(), &operands, &types, max_elements)?, constants.first()?.name());
    let folded = op.results().iter().zip(values).map(|(&result, value)| {
        let mut constant = Op::new(name, &[], &[]).with_prop("value", value);
        constant.set_results(&[result]);
        constant
    });
    let mut function = function.clone();
    function.body_mut()?.ops.splice(..=constants.len(), folded);
    Some(function)
}
