//! Turning a sketch into a function, and drawing what the pattern leaves wholly open: its inputs and regions.

use itertools::Itertools;

use super::pattern::Role;
use super::sketch::{Body, Operation, lane};
use super::{Chooser, Sketch};
use crate::dialect::{OpDef, Traits};
use crate::ir::{Attr, Block, Dict, Name, Op, Type, Value};
use crate::rule::Slot;

/// A function that returns what a variant's roots match, with the symbols that it names.
#[derive(Clone)]
pub(in crate::check) struct Instance {
    pub symbols: Vec<Op>,
    pub function: Op,
}

/// A function that runs `block` and then returns `results`.
pub(in crate::check) fn function(name: &str, mut block: Block, results: &[Value]) -> Op {
    let types = |values: &[Value]| values.iter().map(|value| value.ty).collect();
    let ty = Type::function(types(&block.args), types(results));
    block.push(Op::new("func.return", results, &[]));
    Op::new("func.func", &[], &[])
        .with_prop("sym_name", Attr::string(name))
        .with_prop("function_type", Attr::from(ty))
        .with_region(block.into())
}

/// A block being filled.
#[derive(Default)]
struct Level {
    block: Block,
    /// The slot of its region. The function has none.
    slot: Option<Slot>,
    is_isolated: bool,
    /// The results of the nodes that it defines.
    values: Vec<(usize, Vec<Value>)>,
}

struct Emitter<'s, 'a, 'c> {
    sketch: Sketch<'a>,
    chooser: &'s mut Chooser<'c>,
    /// The function's block, and then the regions that are open.
    levels: Vec<Level>,
    symbols: Vec<Op>,
}

impl Sketch<'_> {
    /// `None` if a value cannot be made where it is needed.
    pub fn emit(self, chooser: &mut Chooser) -> Option<Instance> {
        let pattern = self.pattern;
        let mut emitter = Emitter { sketch: self, chooser, levels: vec![Level::default()], symbols: Vec::new() };
        let mut results = Vec::new();
        for &root in &pattern.variant.roots {
            results.extend(emitter.values(pattern.class[root], pattern.variant.root_op()?)?);
        }
        Some(Instance { function: function("source", emitter.levels.pop()?.block, &results), symbols: emitter.symbols })
    }
}

impl<'a> Emitter<'_, 'a, '_> {
    fn def(&self, name: Name) -> Option<&'a OpDef> {
        self.sketch.pattern.rules.dialects().get(name)
    }

    /// The outermost level that the current one can see.
    fn outermost(&self) -> usize {
        self.levels.iter().rposition(|level| level.is_isolated).unwrap_or(0)
    }

    /// Adds an op with one result, if it is valid.
    fn push(&mut self, level: usize, name: &str, operands: &[Value], ty: Type, props: Dict) -> Option<Value> {
        let (def, types) = (self.def(name.into())?, operands.iter().map(|value| value.ty).collect_vec());
        self.sketch.pattern.rules.signature(def, &types, props).is_valid(&[ty]).then_some(())?;
        let mut op = Op::new(name, operands, &[ty]);
        op.set_props(props);
        self.levels[level].block.push(op).first().copied()
    }

    /// A constant for an operand of the op `user`.
    fn constant(&mut self, value: Attr, user: Name) -> Option<Value> {
        let name = self.sketch.pattern.rules.dialects().constant_op(user);
        self.push(self.outermost(), &name, &[], value.ty()?, Dict::default().with("value", value))
    }

    fn any_constant(&mut self, ty: Type, is_position: bool, user: Name) -> Option<Value> {
        let value = self.sketch.palette.constant(ty, is_position, self.chooser)?;
        self.constant(value, user)
    }

    fn argument(&mut self, ty: Type) -> Value {
        *self.levels[0].block.args.push_mut(Value::new(ty))
    }

    fn value(&mut self, node: usize, user: Name) -> Option<Value> {
        self.values(node, user)?.into_iter().exactly_one().ok()
    }

    /// The results of `node`, which is emitted if no visible block has it yet.
    fn values(&mut self, node: usize, user: Name) -> Option<Vec<Value>> {
        let (outermost, drawn) = (self.outermost(), self.sketch.nodes[node].clone());
        let mut known = self.levels[outermost..].iter().flat_map(|level| &level.values);
        if let Some((_, values)) = known.find(|(other, _)| *other == node) {
            return Some(values.clone());
        }
        let (level, values) = match self.sketch.role(node) {
            // Taking the op keeps a pattern that contains itself from being followed for ever.
            Role::Op(_) => {
                let op = self.sketch.nodes[node].op.take()?;
                let values = self.op(&op)?;
                self.sketch.nodes[node].op = Some(op);
                (self.levels.len() - 1, values)
            }
            Role::Result(index, of) if of != node => return Some(vec![*self.values(of, user)?.get(index)?]),
            Role::Result(..) => return None,
            Role::Parameter(index, slot) => {
                return Some(vec![*self.levels.iter().find(|level| level.slot == Some(slot))?.block.args.get(index)?]);
            }
            Role::Constant(_) => (outermost, vec![self.constant(drawn.constant?, user)?]),
            Role::Free => {
                self.chooser.enter(lane(node));
                (outermost, vec![self.input(drawn.ty?, drawn.is_position, user)?])
            }
        };
        self.levels[level].values.push((node, values.clone()));
        Some(values)
    }

    /// Any value of type `ty`: mostly a new argument, unless the rule asks for more than an argument can tell.
    fn input(&mut self, ty: Type, is_position: bool, user: Name) -> Option<Value> {
        let pattern = self.sketch.pattern;
        if self.outermost() > 0 {
            return self.any_constant(ty, is_position, user);
        }
        let is_asked = pattern.asks_for_bits || pattern.asks_for_origins;
        let is_dynamic = ty.dynamic_dims().next().is_some();
        let other = match self.chooser.below(if is_asked || is_position {
            4
        } else if is_dynamic {
            8
        } else {
            24
        }) {
            1 => self.any_constant(ty, is_position, user),
            choice @ (2 | 3) if pattern.asks_for_bits && (choice == 3 || !pattern.asks_for_origins) => {
                self.bounded(ty, user)
            }
            2 if pattern.asks_for_origins => {
                let argument = self.argument(ty);
                self.push(0, "util.optimization_barrier", &[argument], ty, Dict::default())
            }
            2 => self
                .chooser
                .pick_any(&self.levels[0].block.args.iter().copied().filter(|arg| arg.ty == ty).collect_vec()),
            _ => None,
        };
        Some(other.unwrap_or_else(|| self.argument(ty)))
    }

    /// An integer with known bits or a known range.
    fn bounded(&mut self, ty: Type, user: Name) -> Option<Value> {
        const BOUNDS: [&str; 8] = ["andi", "ori", "shrui", "shli", "minui", "maxui", "minsi", "maxsi"];
        let width = ty.element().width().filter(|_| ty.element().is_integer() && ty.element_count().is_some())?;
        let mut value = if width > 1 && self.chooser.one_in(4) {
            let narrow = Type::int(1 + self.chooser.below(width as usize - 1) as u32);
            let (narrow, name) =
                (self.argument(ty.with_element(narrow)), self.chooser.pick(&["arith.extui", "arith.extsi"]));
            return self.push(0, name, &[narrow], ty, Dict::default());
        } else {
            self.argument(ty)
        };
        for _ in 0..self.chooser.pick(&[1, 1, 2]) {
            let name = self.chooser.pick(&BOUNDS);
            let bound = match name.starts_with("sh") {
                true => {
                    let by = Attr::int(self.chooser.below(width as usize) as i128, ty.element());
                    self.constant(Attr::splat(by, ty)?, user)?
                }
                false => self.any_constant(ty, false, user)?,
            };
            value = self.push(0, &format!("arith.{name}"), &[value, bound], ty, Dict::default())?;
        }
        Some(value)
    }

    fn op(&mut self, drawn: &Operation) -> Option<Vec<Value>> {
        let operands: Vec<_> =
            drawn.operands.iter().map(|&node| self.value(node, drawn.name)).collect::<Option<_>>()?;
        let (def, mut op) = (self.def(drawn.name)?, Op::new(drawn.name, &operands, &drawn.results));
        op.set_props(drawn.props);
        op.set_attrs(drawn.attrs);
        let kept = || {
            let types = operands.iter().map(|value| value.ty).collect_vec();
            let (parameters, results) = def.body_parameters(&types).zip(def.body_parameters(&drawn.results))?;
            Some(Body { slot: drawn.operands.first().copied()?, parameters, results, yields: None })
        };
        if let Some(body) = drawn.body.clone().or_else(kept) {
            op = op.with_region(self.region(&body, def, drawn.props)?.into());
        }
        self.declare(&op, def)?;
        Some(self.levels.last_mut()?.block.push(op).to_vec())
    }

    fn region(&mut self, body: &Body, def: &OpDef, props: Dict) -> Option<Block> {
        let (block, is_isolated) = (Block::new(&body.parameters), def.has(Traits::ISOLATED));
        self.levels.push(Level { block, slot: Some(body.slot), is_isolated, values: Vec::new() });
        let yields: Option<Vec<_>> = match &body.yields {
            Some(nodes) => nodes.iter().map(|&node| self.value(node, def.name)).collect(),
            None => {
                // Regions that must be the same are drawn from the same choices.
                let class = self.sketch.pattern.class.get(body.slot).copied().unwrap_or(body.slot);
                self.chooser.rewind(lane(self.sketch.nodes.len() + class));
                let loops = props.get("iterator_types").and_then(Attr::as_array).map_or(0, <[_]>::len);
                body.results.iter().map(|&ty| self.formula(ty, loops, def)).collect()
            }
        };
        let mut block = self.levels.pop()?.block;
        block.push(Op::new(def.terminator.or(def.implied_terminator)?, &yields?, &[]));
        Some(block)
    }

    /// A value of type `ty` that depends on the arguments of the open region, on their order, and at times on the
    /// position in its `loops`.
    fn formula(&mut self, ty: Type, loops: usize, def: &OpDef) -> Option<Value> {
        let level = self.levels.len() - 1;
        let mut terms = self.levels[level].block.args.clone();
        if def.name.starts_with("stablehlo.") {
            // StableHLO leaves the order of a reduction open, so only an associative op gives it one meaning.
            let name =
                self.chooser.pick(&["stablehlo.add", "stablehlo.maximum", "stablehlo.multiply", "stablehlo.minimum"]);
            return self.push(level, name, terms.get(..2)?, ty, Dict::default());
        }
        if terms.len() > 1 && !self.chooser.one_in(2) {
            terms.pop();
        }
        if loops > 0 && self.chooser.one_in(3) {
            let dim = Dict::default().with("dim", Attr::i64(self.chooser.below(loops) as i64));
            terms.push(self.push(level, "linalg.index", &[], Type::index(), dim)?);
        }
        if terms.is_empty() || self.chooser.one_in(4) {
            terms.push(self.any_constant(ty, false, def.name)?);
        }
        let names = match ty.element().float_kind() {
            Some(_) => ["arith.subf", "arith.addf", "arith.mulf", "arith.maximumf"],
            None => ["arith.subi", "arith.addi", "arith.muli", "arith.xori"],
        };
        let mut total = self.convert(terms[0], ty)?;
        for &term in &terms[1..] {
            let (term, name) = (self.convert(term, ty)?, self.chooser.pick(&names));
            total = self.push(level, name, &[total, term], ty, Dict::default())?;
        }
        Some(total)
    }

    fn convert(&mut self, value: Value, ty: Type) -> Option<Value> {
        const CASTS: [&str; 8] = ["extsi", "trunci", "index_cast", "sitofp", "extf", "truncf", "convertf", "fptosi"];
        let level = self.levels.len() - 1;
        let mut cast = |value: Value, ty| {
            let valid = |name: &&str| self.push(level, &format!("arith.{name}"), &[value], ty, Dict::default());
            if value.ty == ty { Some(value) } else { CASTS.iter().find_map(valid) }
        };
        cast(value, ty).or_else(|| cast(value, Type::int(32)).and_then(|between| cast(between, ty)))
    }

    /// Adds the global or the external function that `op` names.
    fn declare(&mut self, op: &Op, def: &OpDef) -> Option<()> {
        let key = if def.has(Traits::CALL) { "callee" } else { "global" };
        let Some(&[name]) = op.props().get(key).and_then(Attr::as_symbol) else { return Some(()) };
        let types = |values: &[Value]| values.iter().map(|value| value.ty).collect();
        let (kind, key, ty) = match def.has(Traits::CALL) {
            true => ("func.func", "function_type", Type::function(types(op.operands()), types(op.results()))),
            false => ("util.global", "type", op.results().iter().chain(op.operands()).next()?.ty),
        };
        if let Some(symbol) = self.symbols.iter().find(|symbol| symbol.symbol() == Some(name)) {
            let is_writable = !op.results().is_empty() || symbol.props().has("is_mutable");
            return (symbol.get(key) == Some(ty.into()) && is_writable).then_some(());
        }
        let mut symbol = Op::new(kind, &[], &[])
            .with_prop("sym_name", Attr::string(&name))
            .with_prop("sym_visibility", Attr::string("private"))
            .with_prop(key, Attr::from(ty));
        if def.has(Traits::CALL) {
            self.symbols.push(symbol.with_region(Default::default()));
            return Some(());
        }
        self.chooser.enter(lane(2 * self.sketch.nodes.len() + self.symbols.len()));
        symbol.set_prop("initial_value", self.sketch.palette.constant(ty, false, self.chooser)?);
        symbol.set_prop("inlining_policy", self.chooser.one_in(4).then(|| Attr::other("#util.inline.never")));
        if op.results().is_empty() || !op.props().has("is_immutable") && self.chooser.one_in(2) {
            symbol.set_prop("is_mutable", Attr::unit());
            let mut block = Block::new(&[ty]);
            block.push(Op::new("util.global.store", &block.args.clone(), &[]).with_prop("global", Attr::symbol(name)));
            self.symbols.push(function(&format!("set_{name}"), block, &[]));
        }
        self.symbols.push(symbol);
        Some(())
    }
}
