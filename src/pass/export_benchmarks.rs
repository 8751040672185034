//! Gives each public function an entry point that `iree-benchmark-module` can run with no inputs.
//!
//! ```mlir
//! util.func public @f(%x: i32) -> i32 { … }
//! ```
//! becomes
//! ```mlir
//! util.func private @f(%x: i32) -> i32 attributes {noinline} { … }
//! util.global private @f_benchmark_arg0 <inlining_policy = #util.inline.never> = 0 : i32
//! util.func public @f_benchmark() attributes {iree.abi.stub, iree.reflection = {iree.benchmark = "entry"}} {
//!   %0 = util.global.load @f_benchmark_arg0 : i32
//!   %1 = util.call @f(%0) : (i32) -> i32
//!   %2 = util.optimization_barrier %1 : i32
//!   util.return
//! }
//! ```

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::builder::{BUFFER, Builder, Crossing, Flavor, is_buffer_like, pinned_global};
use super::wrap_entry_points::{REFLECTION, STUB};
use super::{Context, OptionInfo, OptionKind, Pass, PassInfo, symbols};
use crate::ir::{Attr, Container, DYNAMIC, Dict, Module, Name, Op, Signedness, SymbolNames, Type, TypeKind, Value};
use crate::source::Result;
use crate::syntax::read_attr;

const DYNAMIC_SIZE: &str = "dynamic-size";

pub(super) const INFO: PassInfo = PassInfo {
    name: "iree-flow-export-benchmark-funcs",
    aliases: &["iree-flow-export-benchmark-funcs-pass"],
    help: "Give each public function an entry point that calls it on zeros (also spelled …-pass)",
    options: &[OptionInfo { name: DYNAMIC_SIZE, kind: OptionKind::Count, help: "the size of every dynamic dimension" }],
    per_function: false,
    build: |options, _| {
        let dynamic_size = options.count(DYNAMIC_SIZE).map(i64::try_from).transpose();
        let dynamic_size =
            dynamic_size.map_err(|_| options.error(DYNAMIC_SIZE, "this size does not fit in 63 bits"))?;
        Ok(Box::new(ExportBenchmarks { dynamic_size }))
    },
};

struct ExportBenchmarks {
    dynamic_size: Option<i64>,
}

impl Pass for ExportBenchmarks {
    fn run(&self, module: &mut Module, context: &mut Context) -> Result<()> {
        let mut tasks = Vec::new();
        let with_bodies = || module.ops().iter().enumerate().filter(|(_, op)| op.body().is_some());
        for (position, op) in with_bodies().filter(|(_, op)| op.is_public()) {
            let found = Flavor::of_editable(op, module)?.zip(op.symbol());
            tasks
                .extend(found.map(|(flavor, name)| (position, Task { function: op, flavor, name, names: Vec::new() })));
        }
        symbols::map_shares(&mut tasks, |tasks| tasks.iter_mut().for_each(|(_, task)| task.choose_names()));
        let mut taken = SymbolNames::new(module.ops());
        tasks.iter_mut().flat_map(|(_, task)| &mut task.names).for_each(|name| *name = taken.claim(*name).name());
        let functions = with_bodies().filter_map(|(_, op)| Some((op.symbol()?, op))).collect();
        let additions = symbols::map_shares(&mut tasks, |tasks| {
            let buffers = BufferUses { functions: &functions, searched: HashSet::new(), uses: HashMap::new() };
            let mut exporter = Exporter { dynamic_size: self.dynamic_size, buffers, zeros: HashMap::new() };
            let export = |(position, task): &(usize, _)| match exporter.benchmark(task) {
                Ok(added) => Ok((position + 1, added)),
                Err(message) => Err(module.error(task.function, message)),
            };
            tasks.iter().map(export).collect_vec()
        });
        let additions: Vec<_> = additions.into_iter().flatten().try_collect()?;
        drop((tasks, functions));
        context.record(format_args!("{}: {} benchmarks exported", INFO.name, additions.len()));
        let ops = module.ops_mut();
        symbols::make_room(ops, additions.iter().map(|(after, added)| (*after, added.len())));
        let (mut rest, mut passed) = (&mut ops[..], 0);
        let places = additions.into_iter().filter_map(|(after, added)| {
            let function = rest.split_off_mut(..after - std::mem::replace(&mut passed, after))?.last_mut()?;
            Some((function, rest.split_off_mut(..added.len())?, added))
        });
        symbols::map_shares(&mut places.collect_vec(), |places| {
            for (function, room, added) in places {
                function.set_prop("sym_visibility", Attr::string("private"));
                function.set_attrs(function.attrs().updated(REFLECTION, None).with("noinline", Attr::unit()));
                room.swap_with_slice(added);
            }
        });
        Ok(())
    }
}

/// A function to export, and the names of what is made for it.
struct Task<'a> {
    function: &'a Op,
    flavor: Flavor,
    name: Name,
    /// Those of its inputs, and then that of its benchmark.
    names: Vec<Name>,
}

impl Task<'_> {
    fn choose_names(&mut self) {
        let inputs =
            (0..self.function.function_signature().0.len()).map(|index| format!("{}_benchmark_arg{index}", self.name));
        self.names = inputs.chain([format!("{}_benchmark", self.name)]).map(|name| Name::new(&name)).collect();
    }
}

struct Exporter<'a> {
    dynamic_size: Option<i64>,
    buffers: BufferUses<'a>,
    zeros: HashMap<Type, Option<Attr>>,
}

impl<'a> Exporter<'a> {
    /// The ops that follow the function: its inputs, and then its benchmark.
    fn benchmark(&mut self, task: &Task<'a>) -> Result<Vec<Op>, String> {
        let (&Task { function, flavor, name, .. }, entry_name) = (task, task.names[task.names.len() - 1]);
        let (mut ops, mut builder, mut arguments) = (Vec::new(), Builder::new(function, &[]), Vec::new());
        for (index, &argument) in function.body().into_iter().flat_map(|entry| &entry.args).enumerate() {
            let global = task.names[index];
            let ty = self.input(function, argument, global, &mut ops);
            let ty = ty.map_err(|reason| format!("cannot make up argument {index} for a benchmark: {reason}"))?;
            let value =
                builder.value(Op::new("util.global.load", &[], &[ty]).with_prop("global", Attr::symbol(global)));
            let cast = || Op::new("tensor.cast", &[value], &[argument.ty]);
            arguments.push(if ty == argument.ty { value } else { builder.value(cast()) });
        }
        for result in builder.call(flavor, name, function, &arguments) {
            builder.add(barrier(result));
        }
        let mut entry = flavor.function(entry_name, true, builder.finish(flavor, &[]));
        let reflection = Dict::from_iter([("iree.benchmark", Attr::string("entry"))]);
        entry.set_signature(&[], &[], |_, _| Dict::default());
        entry.set_attrs(Dict::from_iter([(STUB, Attr::unit()), (REFLECTION, reflection.into())]));
        Ok(ops.into_iter().chain([entry]).map(|op| op.located_at(function)).collect())
    }

    /// Adds to `ops` a global of zeros for `argument`, and returns the global's type.
    fn input(&mut self, function: &'a Op, argument: Value, name: Name, ops: &mut Vec<Op>) -> Result<Type, String> {
        let mut declare = |ty, value| {
            ops.push_mut(pinned_global(name, ty, value)).set_attr("flow.unique_id", Attr::string(&name));
        };
        if !is_buffer_like(argument.ty) {
            let ty = self.sized(argument.ty)?;
            declare(ty, Some(self.zero(ty)?));
            return Ok(ty);
        }
        declare(argument.ty, None);
        let unknown = || format!("no `hal.tensor.import` or `hal.tensor.alias` says what this {} holds", argument.ty);
        let ty = self.buffers.contents(function, argument).ok_or_else(unknown)?;
        let (ty, mut builder) = (self.sized(ty)?, Builder::new(function, &[]));
        let tensor = match ty.element().kind() {
            // `arith.constant` cannot make these elements.
            TypeKind::Complex(_) | TypeKind::Int(_, Signedness::Signed | Signedness::Unsigned) => {
                Op::new("flow.tensor.constant", &[], &[ty]).with_prop("value", self.zero(ty)?)
            }
            _ => Op::new("flow.tensor.splat", &[builder.constant(self.zero(ty.element())?, ty.element())], &[ty]),
        };
        let tensor = builder.value(tensor);
        let buffer = builder.export(tensor, argument.ty, Crossing::default());
        let buffer = builder.value(barrier(buffer));
        builder.add(Op::new("util.global.store", &[buffer], &[]).with_prop("global", Attr::symbol(name)));
        ops.push(Op::new("util.initializer", &[], &[]).with_region(builder.finish(Flavor::UTIL, &[]).into()));
        Ok(argument.ty)
    }

    /// A tensor type with its dynamic dimensions filled in.
    fn sized(&self, ty: Type) -> Result<Type, String> {
        let shape = ty.shape().ok_or_else(|| format!("{ty} has no rank"))?;
        if !ty.is_tensor() || !shape.contains(&DYNAMIC) {
            return Ok(ty);
        }
        let size = self.dynamic_size.ok_or_else(|| {
            format!("{ty} has dynamic dimensions; give them a size with --{}={DYNAMIC_SIZE}=N", INFO.name)
        })?;
        let sized = ty.with_shape(&shape.iter().map(|&dim| if dim == DYNAMIC { size } else { dim }).collect_vec());
        let fits = sized.element_count().is_some_and(|count| i64::try_from(count).is_ok());
        fits.then_some(sized).ok_or_else(|| format!("{sized} has too many elements; lower {DYNAMIC_SIZE}"))
    }

    fn zero(&mut self, ty: Type) -> Result<Attr, String> {
        let zero = self.zeros.entry(ty).or_insert_with(|| {
            let text = match ty.shaped().map(|shaped| shaped.container) {
                Some(Container::Tensor | Container::Vector) => format!("dense<{}>", zero_literal(ty.element())?),
                None => zero_literal(ty)?,
                Some(_) => return None,
            };
            read_attr(&format!("{text} : {ty}"), &[]).ok()
        });
        zero.ok_or_else(|| format!("unsupported function argument type: {ty}"))
    }
}

fn zero_literal(ty: Type) -> Option<String> {
    match ty.kind() {
        TypeKind::Int(..) | TypeKind::Index => Some("0".into()),
        TypeKind::Float(_) => Some("0.0".into()),
        // The builtin floats that eqopt does not compute with, such as `f8E4M3FN` and `tf32`.
        TypeKind::Other(name) if name.starts_with(['f', 't']) && !name.contains('<') => Some("0.0".into()),
        TypeKind::Complex(part) => zero_literal(*part).map(|zero| format!("({zero},{zero})")),
        _ => None,
    }
}

fn barrier(value: Value) -> Op {
    Op::new("util.optimization_barrier", &[value], &[value.ty])
}

/// Where buffers and buffer views are used. A function is searched only once a buffer reaches it.
struct BufferUses<'a> {
    functions: &'a HashMap<Name, &'a Op>,
    searched: HashSet<Option<Name>>,
    uses: HashMap<Value, Vec<Use<'a>>>,
}

#[derive(Clone, Copy)]
enum Use<'a> {
    /// It is read as a tensor of this type.
    Import(Type),
    /// A tensor of this type is written to it.
    Storage(Type),
    /// It goes on as this value of this function.
    Flow(&'a Op, Value),
}

impl<'a> BufferUses<'a> {
    /// The tensor that `buffer` holds. As in IREE, the last use counts: an import of a view, or a write to a buffer.
    fn contents(&mut self, function: &'a Op, buffer: Value) -> Option<Type> {
        let (mut pending, mut seen, mut second_best) = (vec![(function, buffer)], HashSet::new(), None);
        while let Some((function, value)) = pending.pop() {
            self.search(function);
            for &found in self.uses.get(&value).into_iter().flatten().rev() {
                match (found, buffer.ty == *BUFFER) {
                    (Use::Import(ty), false) | (Use::Storage(ty), true) => return Some(ty),
                    (Use::Import(ty) | Use::Storage(ty), _) => second_best = second_best.or(Some(ty)),
                    (Use::Flow(function, next), _) => pending.extend(seen.insert(next).then_some((function, next))),
                }
            }
        }
        second_best
    }

    fn search(&mut self, function: &'a Op) {
        if !self.searched.insert(function.symbol()) {
            return;
        }
        let blocks: HashMap<_, _> = function.blocks().filter_map(|block| Some((block.label?, block))).collect();
        function.walk(&mut |op| {
            for (index, &operand) in op.operands().iter().enumerate().filter(|(_, value)| is_buffer_like(value.ty)) {
                let flow = |function, values: &[Value], index: usize| Some(Use::Flow(function, *values.get(index)?));
                let branch =
                    |successor, index| flow(function, &blocks.get(op.successors().get(successor)?)?.args, index);
                let found = || match op.name().as_str() {
                    _ if !op.is_described() => None,
                    "hal.tensor.import" => Some(Use::Import(op.results()[0].ty)),
                    "hal.tensor.alias" => Some(Use::Storage(op.results()[0].ty)),
                    "util.optimization_barrier" => flow(function, op.results(), index),
                    "cf.br" => branch(0, index),
                    "cf.cond_br" => match index.checked_sub(1 + op.operand_group(1)?.len()) {
                        Some(index) => branch(1, index),
                        None => branch(0, index.checked_sub(1)?),
                    },
                    "scf.for" => flow(function, &op.body()?.args, index.checked_sub(2)?),
                    "scf.while" => flow(function, &op.body()?.args, index),
                    _ => {
                        let callee = *self.functions.get(&op.local_callee()?)?;
                        flow(callee, &callee.body()?.args, index)
                    }
                };
                self.uses.entry(operand).or_default().extend(found());
            }
        });
    }
}
