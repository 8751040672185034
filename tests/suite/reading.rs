//! The reader's short cuts give what the long way gives.

use eqopt::{dialect::Dialects, source::Source, text};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const DIALECT: &str = r#"
(op acme.maybe :operands ((x? i8)) :results ((y i8)) :syntax "($x^)? attr-dict")
(op acme.swap :operands ((x i8) (z i16)) :results ((y i8)) :syntax "$z `then` $x attr-dict")"#;

/// `A` and `B` are operands of type `i8`, and `P` is a pack of two.
const OPS: [&str; 16] = [
    "arith.addi A, B : i8",
    "arith.addi A, B overflow<nsw> : i8",
    "arith.addi A, B {note = \"%x %0\"} : i8",
    "arith.addi A, B : i8 loc(\"a\":1:2)",
    "arith.addi A, B {note = \" loc(\"} : i8 loc(unknown)",
    "arith.addi P#0, P #1 : i8",
    "arith.addi A,\n B : i8",
    "arith.addi A, B\n : i8",
    "arith.constant 1 : i8",
    "\"arith.muli\"(A, B) : (i8, i8) -> i8",
    "\"acme.other\"(B, A) {key} : (i8, i8) -> i8",
    "acme.maybe",
    "acme.maybe\n A",
    "acme.swap %wide then A",
    "acme.unknown A, B : i8",
    "util.call @tied(A, B) : (i8, i8) -> A",
];

/// All that the reader found, or its message.
fn reading(text: &str) -> String {
    let mut dialects = Dialects::builtin();
    dialects.load(&Source::new("acme.dialect", DIALECT).unwrap()).unwrap();
    let module = match text::read(&Source::new("in.mlir", text).unwrap(), &dialects) {
        Ok(module) => module,
        Err(error) => return error.message,
    };
    let mut lines = Vec::new();
    module.top().walk(&mut |op| {
        let values = op.operands().iter().chain(op.results()).map(|&value| (module.value_name(value), value.ty));
        lines.push(format!("{} {:?} {} {} {:?}", op.name(), op.form(), op.props(), op.attrs(), values.collect_vec()));
    });
    lines.join("\n")
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// A line with a comment after it is never taken for a repeat of another.
    #[test]
    fn a_repeated_line_reads_as_a_new_one(choices in prop::collection::vec((0..OPS.len(), any::<[u8; 3]>()), 200)) {
        let mut names = vec!["%x".to_owned()];
        let mut text = "util.func private @tied(%a: i8, %b: i8) -> %a\nutil.func @f(%x: i8, %wide: i16) {\n".to_owned();
        text += "%pack:2 = arith.mului_extended %x, %x : i8\n";
        for (index, (op, [a, b, style])) in choices.into_iter().enumerate() {
            let pick = |choice: u8| &names[usize::from(choice) % names.len()];
            let op = OPS[op].replace('A', pick(a)).replace('B', pick(b)).replace('P', "%pack");
            let name = match style % 5 {
                0 => format!("%v{index}"),
                1 => format!("%0{index}"),
                2 if index > 150 => format!("%{}", 1000 * index),
                _ => format!("%{index}"),
            };
            text += &format!("{name} = {op}\n");
            names.push(name);
        }
        text += "util.return\n}\n";
        let found = reading(&text);
        prop_assert_eq!(found.lines().count(), 205, "{}", found);
        prop_assert_eq!(found, reading(&text.replace('\n', " //\n")));
    }
}

#[test]
fn a_number_is_one_name_wherever_it_is_kept() {
    let define = |name: &str| format!("%{name} = arith.addi %x, %x : i8\n");
    let function = |body: String| reading(&format!("func.func @f(%x: i8) {{\n{body}return\n}}"));
    let counting: String = (0..300).filter(|&number| number != 200).map(|number| define(&number.to_string())).collect();
    assert_eq!(function(define("200") + &counting + &define("200")), "`%200` is defined twice");
    assert_eq!(function(counting.clone() + "%y = arith.addi %200, %x : i8\n"), "`%200` is not defined here");
    assert_eq!(function(counting + "%y = arith.addi %07, %x : i8\n"), "`%07` is not defined here");
}
