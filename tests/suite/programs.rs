//! Random modules with branches, loops, effects, divisions, poison, flags, calls, globals and unknown ops.

use std::fmt::Write;

use itertools::Itertools;
use proptest::prelude::*;

const INTEGERS: [&str; 4] = ["i8", "i8", "i8", "i4"];
const TENSOR: &str = "tensor<3xi8>";
const TYPES: [&str; 7] = ["i8", "i8", "i8", "i4", "i1", "f32", TENSOR];
const DEEPEST: usize = 3;

const GLOBALS: &str = "\
util.global private @fixed = 3 : i8
util.global private @table = dense<[1, 0, -2]> : tensor<3xi8>
util.global private @late = 7 : i8
util.global private mutable @state = 1 : i8
util.func private @external(%arg0: i8) -> i8
";

/// The text of a module. Its choices shrink towards a short one.
#[derive(Clone)]
pub struct Program(pub String);

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "\n{}", self.0)
    }
}

/// Modules with this many public functions, beside their helpers.
pub fn programs(functions: usize) -> impl Strategy<Value = Program> {
    prop::collection::vec(any::<u8>(), 0..400 * functions).prop_map(move |choices| {
        let mut writer = Writer { choices: choices.into_iter(), text: GLOBALS.into(), ..Writer::default() };
        writer.module(functions);
        Program(writer.text)
    })
}

#[derive(Default)]
struct Writer {
    choices: std::vec::IntoIter<u8>,
    text: String,
    /// The values in scope, with their types.
    values: Vec<(String, &'static str)>,
    names: usize,
    depth: usize,
    /// How many helper functions can be called.
    helpers: usize,
    /// No op may have an effect, or no op be unknown.
    is_pure: bool,
    is_initializer: bool,
}

impl Writer {
    fn below(&mut self, end: usize) -> usize {
        self.choices.next().map_or(0, usize::from) % end
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.depth)).unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn bind(&mut self, ty: &'static str) -> String {
        let name = self.name();
        self.values.push((name.clone(), ty));
        name
    }

    fn define(&mut self, ty: &'static str, op: &str) -> String {
        let name = self.bind(ty);
        self.line(&format!("{name} = {op}"));
        name
    }

    fn constant(&mut self, ty: &'static str) -> String {
        let value = match ty {
            "i1" => {
                return {
                    let truth = self.pick(&["true", "false"]);
                    self.define(ty, &format!("arith.constant {truth}"))
                };
            }
            "f32" => self.pick(&["0.0", "1.0", "-0.0", "2.0", "-1.0", "0.5"]),
            TENSOR => self.pick(&["dense<0>", "dense<1>", "dense<[4, -1, 2]>"]),
            _ => self.pick(&["0", "1", "2", "-1", "3", "4", "7", "-8"]),
        };
        self.define(ty, &format!("arith.constant {value} : {ty}"))
    }

    /// A value in scope, more likely a recent one, or a new constant.
    fn operand(&mut self, ty: &'static str) -> String {
        let known = self.values.iter().rev().filter(|value| value.1 == ty).map(|value| value.0.clone()).collect_vec();
        let reach = self.pick(&[1, 2, 3, 3, 8, 64, 0, 0]).min(known.len());
        if reach == 0 { self.constant(ty) } else { known[self.below(reach)].clone() }
    }

    fn operands(&mut self, ty: &'static str) -> String {
        format!("{}, {}", self.operand(ty), self.operand(ty))
    }

    fn arithmetic(&mut self) {
        let ty = if self.below(8) == 7 { self.pick(&[TENSOR, "i1"]) } else { self.pick(&INTEGERS) };
        let (ty, op) = match self.below(16) {
            0..6 => {
                let name = self.pick(&["addi", "subi", "muli", "addi", "subi", "shli"]);
                let flags = self.pick(&["", "", "", "", " overflow<nsw>", " overflow<nuw>"]);
                (ty, format!("arith.{name} {}{flags} : {ty}", self.operands(ty)))
            }
            6..9 => {
                let name = self.pick(&["andi", "ori", "xori", "shrui", "shrsi", "minsi", "maxui", "maxsi"]);
                (ty, format!("arith.{name} {} : {ty}", self.operands(ty)))
            }
            9 => {
                let name = self.pick(&["divui", "divsi", "remui", "remsi", "floordivsi"]);
                ("i8", format!("arith.{name} {} : i8", self.operands("i8")))
            }
            10 | 11 => {
                let predicate = self.pick(&["eq", "ne", "slt", "ult", "sge"]);
                ("i1", format!("arith.cmpi {predicate}, {} : i8", self.operands("i8")))
            }
            12 => (ty, format!("arith.select {}, {} : {ty}", self.operand("i1"), self.operands(ty))),
            13 => {
                let (name, from, to) = self.pick(&[
                    ("extui", "i4", "i8"),
                    ("extsi", "i4", "i8"),
                    ("trunci", "i8", "i4"),
                    ("extui", "i1", "i8"),
                    ("sitofp", "i8", "f32"),
                ]);
                (to, format!("arith.{name} {} : {from} to {to}", self.operand(from)))
            }
            14 => {
                let name = self.pick(&["addf", "mulf", "subf", "divf"]);
                let flags = self.pick(&["", "", " fastmath<nnan>", " fastmath<nnan, nsz>"]);
                ("f32", format!("arith.{name} {}{flags} : f32", self.operands("f32")))
            }
            _ => match self.below(4) {
                0 => ("f32", format!("arith.negf {} : f32", self.operand("f32"))),
                1 => (TENSOR, format!("tensor.splat {} : {TENSOR}", self.operand("i8"))),
                2 => (ty, format!("ub.poison : {ty}")),
                _ => {
                    let (operands, low, high) = (self.operands("i8"), self.bind("i8"), self.bind("i8"));
                    return self.line(&format!("{low}, {high} = arith.mului_extended {operands} : i8"));
                }
            },
        };
        self.define(ty, &op);
    }

    /// Writes the ops of a block, and gives a value of type `ty` that it could yield.
    fn block(&mut self, ty: &'static str, most: usize) -> String {
        (0..self.below(most)).for_each(|_| self.statement());
        self.operand(ty)
    }

    /// A region with these arguments, whose last line `end` makes from what it yields.
    fn region(&mut self, arguments: &[(String, &'static str)], ty: &'static str, end: &str) {
        let outer = self.values.len();
        self.values.extend_from_slice(arguments);
        self.depth += 1;
        let result = self.block(ty, 5);
        self.line(&end.replace("{}", &result));
        self.depth -= 1;
        self.values.truncate(outer);
    }

    /// An index from 0 to 3.
    fn small_index(&mut self) -> String {
        let (value, mask) = (self.operand("i8"), self.define("i8", "arith.constant 3 : i8"));
        let masked = self.define("i8", &format!("arith.andi {value}, {mask} : i8"));
        self.define("index", &format!("arith.index_castui {masked} : i8 to index"))
    }

    fn control(&mut self) {
        let (result, mut ty) = (self.name(), self.pick(&TYPES));
        let end = format!("scf.yield {{}} : {ty}");
        match self.below(6) {
            0..3 => {
                let condition = self.operand("i1");
                self.line(&format!("{result} = scf.if {condition} -> ({ty}) {{"));
                self.region(&[], ty, &end);
                self.line("} else {");
                self.region(&[], ty, &end);
                self.line("}");
            }
            3 => {
                let [zero, one] = [0, 1].map(|value| self.define("index", &format!("arith.constant {value} : index")));
                let (bound, start, counter, carried) = (self.small_index(), self.operand(ty), self.name(), self.name());
                let header = format!("{counter} = {zero} to {bound} step {one} iter_args({carried} = {start})");
                self.line(&format!("{result} = scf.for {header} -> ({ty}) {{"));
                self.region(&[(carried, ty)], ty, &end);
                self.line("}");
            }
            4 => {
                let (input, output, was_pure) = (self.operand(TENSOR), self.operand(TENSOR), self.is_pure);
                let maps = "indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>]";
                let operands = format!("ins({input} : {TENSOR}) outs({output} : {TENSOR})");
                self.line(&format!(
                    "{result} = linalg.generic {{{maps}, iterator_types = [\"parallel\"]}} {operands} {{"
                ));
                let elements = [(self.name(), "i8"), (self.name(), "i8")];
                self.line(&format!("^bb0({}: i8, {}: i8):", elements[0].0, elements[1].0));
                self.is_pure = true;
                self.region(&elements, "i8", "linalg.yield {} : i8");
                self.line(&format!("}} -> {TENSOR}"));
                (ty, self.is_pure) = (TENSOR, was_pure);
            }
            _ if self.is_pure || self.is_initializer => return,
            _ => {
                self.line(&format!("{result} = \"acme.scope\"() ({{"));
                self.region(&[], ty, &format!("\"acme.done\"({{}}) : ({ty}) -> ()"));
                self.line(&format!("}}) : () -> {ty}"));
            }
        }
        self.values.push((result, ty));
    }

    fn effect(&mut self) {
        let value = self.operand("i8");
        let op = match self.below(if self.is_pure {
            4
        } else if self.is_initializer {
            8
        } else {
            11
        }) {
            0 => "util.global.load @fixed : i8".to_owned(),
            1 => "util.global.load @late : i8".to_owned(),
            2 => {
                let (table, at) =
                    (self.define(TENSOR, &format!("util.global.load @table : {TENSOR}")), self.small_index());
                let tensor = if self.below(2) == 0 { table } else { self.operand(TENSOR) };
                format!("tensor.extract {tensor}[{at}] : {TENSOR}")
            }
            3 if self.helpers == 0 => return,
            // The first helper is pure.
            3 => format!("util.call @helper0({value}, {}) : (i8, i8) -> i8", self.operand("i8")),
            4 | 5 => "util.global.load @state : i8".to_owned(),
            6 => return self.line(&format!("util.global.store {value}, @state : i8")),
            7 if self.is_initializer => return self.line(&format!("util.global.store {value}, @late : i8")),
            7 | 8 if self.helpers > 1 => {
                format!("util.call @helper1({value}, {}) : (i8, i8) -> i8", self.operand("i8"))
            }
            7 | 8 => format!("util.call @external({value}) : (i8) -> i8"),
            9 => format!("\"acme.sample\"({value}) : (i8) -> i8"),
            _ => return self.line(&format!("\"acme.log\"({value}) : (i8) -> ()")),
        };
        self.define("i8", &op);
    }

    fn statement(&mut self) {
        match self.below(8) {
            6 => self.effect(),
            7 if self.depth < DEEPEST => self.control(),
            _ => self.arithmetic(),
        }
    }

    fn label(&mut self, label: &str) {
        writeln!(self.text, "{label}:").unwrap();
    }

    /// Blocks that part and join again, or that run up to three times.
    fn branches(&mut self) {
        let (id, outer) = (self.name().replace('%', "^"), self.values.len());
        if self.below(2) == 0 {
            let condition = self.operand("i1");
            self.line(&format!("cf.cond_br {condition}, {id}_then, {id}_else"));
            let outer = self.values.len();
            for side in ["then", "else"] {
                self.label(&format!("{id}_{side}"));
                let result = self.block("i8", 5);
                self.line(&format!("cf.br {id}_join({result} : i8)"));
                self.values.truncate(outer);
            }
            let joined = self.bind("i8");
            return self.label(&format!("{id}_join({joined}: i8)"));
        }
        let (count, start) = (self.small_index(), self.operand("i8"));
        let [zero, one] = [0, 1].map(|value| self.define("index", &format!("arith.constant {value} : index")));
        self.line(&format!("cf.br {id}_head({count}, {start} : index, i8)"));
        self.values.truncate(outer);
        let (left, carried) = (self.name(), self.bind("i8"));
        self.label(&format!("{id}_head({left}: index, {carried}: i8)"));
        let (goes_on, outer) =
            (self.define("i1", &format!("arith.cmpi ne, {left}, {zero} : index")), self.values.len());
        self.line(&format!("cf.cond_br {goes_on}, {id}_body, {id}_exit"));
        self.label(&format!("{id}_body"));
        let (next, fewer) = (self.block("i8", 6), self.define("index", &format!("arith.subi {left}, {one} : index")));
        self.line(&format!("cf.br {id}_head({fewer}, {next} : index, i8)"));
        self.values.truncate(outer);
        self.label(&format!("{id}_exit"));
    }

    fn function(&mut self, header: &str, arguments: &[&'static str], results: &[&'static str], most: usize) {
        self.values.clear();
        let arguments = arguments.iter().map(|&ty| format!("{}: {ty}", self.bind(ty))).join(", ");
        self.line(&format!("util.func {header}({arguments}) -> ({}) {{", results.join(", ")));
        self.depth += 1;
        for _ in 0..self.below(most) {
            if self.below(16) == 15 { self.branches() } else { self.statement() }
        }
        let values = results.iter().map(|ty| self.operand(ty)).join(", ");
        self.line(&format!("util.return {values} : {}", results.join(", ")));
        self.depth -= 1;
        self.line("}");
    }

    fn module(&mut self, functions: usize) {
        for (helper, is_pure) in [true, false].into_iter().enumerate() {
            self.is_pure = is_pure;
            self.function(&format!("private @helper{helper}"), &["i8", "i8"], &["i8"], 5);
            self.helpers += 1;
        }
        if self.below(2) == 1 {
            self.values.clear();
            self.is_initializer = true;
            self.line("util.initializer {");
            self.region(&[], "i8", "util.global.store {}, @late : i8\n  util.return");
            self.line("}");
            self.is_initializer = false;
        }
        for position in 0..functions {
            let results = ["i8", self.pick(&TYPES), self.pick(&TYPES)];
            self.function(&format!("public @main{position}"), &["i8", "i8", "i4", "i1", "f32", TENSOR], &results, 28);
        }
    }
}
