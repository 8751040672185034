//! Making the ops that IREE's structural passes add.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::ir::{Attr, Block, Module, Name, Op, Region, Type, Value};
use crate::source::Result;

pub(super) static BUFFER: LazyLock<Type> = LazyLock::new(|| Type::other("!hal.buffer"));
pub(super) static BUFFER_VIEW: LazyLock<Type> = LazyLock::new(|| Type::other("!hal.buffer_view"));
pub(super) static FENCE: LazyLock<Type> = LazyLock::new(|| Type::other("!hal.fence"));

/// The ops of one dialect's functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flavor {
    function: &'static str,
    call: &'static str,
    pub return_op: &'static str,
}

impl Flavor {
    pub const UTIL: Self = Self { function: "util.func", call: "util.call", return_op: "util.return" };
    const FUNC: Self = Self { function: "func.func", call: "func.call", return_op: "func.return" };

    /// The flavor of `op`, if it is a function that can be an entry point.
    pub fn of(op: &Op) -> Option<Self> {
        [Self::UTIL, Self::FUNC].into_iter().find(|flavor| op.name() == flavor.function)
    }

    /// Like [`Self::of`], and fails unless the signature is known and is that of the body.
    pub fn of_editable(op: &Op, module: &Module) -> Result<Option<Self>> {
        let count = op.function_signature().0.len();
        match Self::of(op) {
            Some(_) if !op.is_described() => Err(module.unknown_syntax(op, "change this function")),
            Some(_) if op.body().is_some_and(|entry| entry.args.len() != count) => {
                Err(module.error(op, format!("the entry block must have the {count} arguments of the signature")))
            }
            flavor => Ok(flavor),
        }
    }

    /// A function that still needs its signature.
    pub fn function(self, name: Name, is_public: bool, body: Block) -> Op {
        let visibility = if is_public { (self == Self::UTIL).then_some("public") } else { Some("private") };
        let function = Op::new(self.function, &[], &[]).with_region(Region::from(body));
        function.with_prop("sym_name", Attr::string(&name)).with_prop("sym_visibility", visibility.map(Attr::string))
    }
}

pub(super) fn is_buffer_like(ty: Type) -> bool {
    ty == *BUFFER || ty == *BUFFER_VIEW
}

/// A private global that is never inlined.
pub(super) fn pinned_global(name: Name, ty: Type, value: Option<Attr>) -> Op {
    static SHARED: LazyLock<([Name; 6], [Attr; 2])> = LazyLock::new(|| {
        let names = ["util.global", "initial_value", "inlining_policy", "sym_name", "sym_visibility", "type"];
        (names.map(Name::new), [Attr::other("#util.inline.never"), Attr::string("private")])
    });
    let ([op, keys @ ..], [never, private]) = *SHARED;
    let values = [value, Some(never), Some(Attr::string(&name)), Some(private), Some(ty.into())];
    let mut global = Op::new(op, &[], &[]);
    global.set_props(keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?))).collect());
    global
}

/// How a tensor crosses the boundary of a program.
#[derive(Clone, Copy, Default)]
pub(super) struct Crossing {
    pub name: Option<Attr>,
    /// The type that the other side sees, if that is not the tensor's own.
    pub encoding: Option<Type>,
    pub affinity: Option<Attr>,
    /// An import takes ownership of its buffer.
    pub consume: bool,
}

/// Appends ops to a block. They all get the location of one op.
pub(super) struct Builder<'a> {
    pub block: Block,
    place: &'a Op,
    /// The dynamic dimensions of the tensors for which they are known.
    dims: HashMap<Value, Vec<Value>>,
}

impl<'a> Builder<'a> {
    /// Starts a block with new arguments.
    pub fn new(place: &'a Op, arguments: &[Type]) -> Self {
        Self { block: Block::new(arguments), place, dims: HashMap::new() }
    }

    pub fn add(&mut self, op: Op) -> &[Value] {
        self.block.push(op.located_at(self.place))
    }

    /// Adds an op that has one result.
    pub fn value(&mut self, op: Op) -> Value {
        self.add(op)[0]
    }

    pub fn constant(&mut self, value: Attr, ty: Type) -> Value {
        self.value(Op::new("arith.constant", &[], &[ty]).with_prop("value", value))
    }

    pub fn index(&mut self, value: usize) -> Value {
        self.constant(Attr::int(value as i128, Type::index()), Type::index())
    }

    /// Calls `name`, which has the results and ties of `callee`.
    pub fn call(&mut self, flavor: Flavor, name: Name, callee: &Op, arguments: &[Value]) -> Vec<Value> {
        let call =
            Op::new(flavor.call, arguments, callee.function_signature().1).with_prop("callee", Attr::symbol(name));
        self.add(call.with_prop("tied_operands", callee.props().get("tied_operands"))).to_vec()
    }

    /// Ends the block with a return.
    pub fn finish(mut self, flavor: Flavor, results: &[Value]) -> Block {
        self.add(Op::new(flavor.return_op, results, &[]));
        self.block.ops.shrink_to_fit();
        self.block
    }

    /// States the dynamic dimensions of a tensor, which saves asking for them.
    pub fn know_dims(&mut self, tensor: Value, dims: &[Value]) {
        if !dims.is_empty() {
            self.dims.insert(tensor, dims.to_vec());
        }
    }

    /// The dynamic dimensions of a tensor.
    pub fn dims(&mut self, tensor: Value) -> Vec<Value> {
        if let Some(known) = self.dims.get(&tensor) {
            return known.clone();
        }
        let ask = |position| {
            let position = self.index(position);
            self.value(Op::new("tensor.dim", &[tensor, position], &[Type::index()]))
        };
        tensor.ty.dynamic_dims().map(ask).collect()
    }

    /// The tensor of type `ty` in a buffer view, once any `wait` fence is reached.
    pub fn import(&mut self, view: Value, ty: Type, wait: Option<Value>, crossing: Crossing) -> Value {
        let ask = |position| {
            let position = Attr::int(position as i128, Type::index());
            self.value(Op::new("hal.buffer_view.dim", &[view], &[Type::index()]).with_prop("index", position))
        };
        let dims: Vec<_> = ty.dynamic_dims().map(ask).collect();
        let import = Op::grouped("hal.tensor.import", &[&[view], &dims, wait.as_slice(), &[]], &[ty])
            .with_prop("target_encoding", Attr::from(crossing.encoding.unwrap_or(ty)))
            .with_prop("consume", crossing.consume.then(Attr::unit));
        self.value(import.with_prop("name", crossing.name).with_prop("affinity", crossing.affinity))
    }

    /// A buffer or buffer view, as `ty` says, that holds `tensor`.
    pub fn export(&mut self, tensor: Value, ty: Type, crossing: Crossing) -> Value {
        let export = Op::new("hal.tensor.export", &[vec![tensor], self.dims(tensor)].concat(), &[ty])
            .with_prop("source_encoding", Attr::from(crossing.encoding.unwrap_or(tensor.ty)));
        self.value(export.with_prop("name", crossing.name).with_prop("affinity", crossing.affinity))
    }

    /// Signals `fence` when the tensors among `values` are ready, and replaces them by the ready ones.
    pub fn signal(&mut self, fence: Value, values: &mut [Value]) {
        let mut operands: Vec<_> = values.iter().copied().filter(|value| value.ty.is_tensor()).collect();
        let types: Vec<_> = operands.iter().map(|tensor| tensor.ty).collect();
        operands.push(fence);
        let name = if types.is_empty() { "hal.fence.signal" } else { "hal.tensor.barrier" };
        let ready = self.add(Op::new(name, &operands, &types)).to_vec();
        for (tensor, ready) in values.iter_mut().filter(|value| value.ty.is_tensor()).zip(ready) {
            let dims = self.dims.get(tensor).cloned().unwrap_or_default();
            self.know_dims(ready, &dims);
            *tensor = ready;
        }
    }

    /// Blocks the host until `fence` is reached.
    pub fn wait_for(&mut self, fence: Value) {
        let forever = self.constant(Attr::int(-1, Type::int(32)), Type::int(32));
        self.add(Op::new("hal.fence.await", &[forever, fence], &[Type::int(32)]));
    }
}
