//! Input that asks for endless work or memory ends soon, with a result or a refusal.

use std::fs;

use tempfile::TempDir;

use crate::command::{Outcome, eqopt, finish};

const MODULE: &str = "func.func @f(%x: i32, %t: tensor<2x3xf32>) -> (i32, tensor<6xf32>) {
  %c = arith.constant 3 : i32
  %0 = arith.addi %x, %c : i32
  %1 = stablehlo.reshape %t : (tensor<2x3xf32>) -> tensor<6xf32>
  return %0, %1 : i32, tensor<6xf32>
}
";

/// Runs the command in a folder that holds `in.mlir` and `my.rules`.
fn run(module: &str, rules: &str, arguments: &[&str]) -> Outcome {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.mlir"), module).unwrap();
    fs::write(folder.path().join("my.rules"), rules).unwrap();
    finish(eqopt().current_dir(&folder).args(arguments))
}

fn saturate(rules: &str) -> Outcome {
    run(MODULE, rules, &["in.mlir", "--rules=my.rules"])
}

#[track_caller]
fn assert_refused(outcome: Outcome, reason: &str) {
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), ""), "{}", outcome.stderr);
    assert!(outcome.stderr.contains(reason), "{}", outcome.stderr);
}

#[test]
fn rules_that_grow_for_ever_come_to_an_end() {
    let growths = [
        "(arith.addi ?a ?b) (arith.addi (arith.addi ?a ?b) (arith.subi ?b ?b))",
        "(arith.addi ?a (const ?c)) (arith.addi (arith.addi ?a (const 1)) (const (- ?c 1)))",
        "(stablehlo.reshape ?x :type ?t) (stablehlo.reshape
           (stablehlo.reshape ?x :type (with-shape ?t (concat (shape ?t) (repeat 1 (rank ?t))))) :type ?t)",
    ];
    for sides in growths {
        for form in ["rule", "refine"] {
            assert_eq!(saturate(&format!("({form} grow {sides})")).stdout, MODULE, "{form} {sides}");
        }
        let flags = ["in.mlir", "--greedy=rules=my.rules max-rewrites=200"];
        assert!(run(MODULE, &format!("(rule grow {sides})"), &flags).stdout.len() > MODULE.len(), "{sides}");
        assert_refused(saturate(&format!("(legalize grow {sides})")), "does not come to an end");
    }
}

#[test]
fn an_expression_that_takes_too_long_has_no_value() {
    let guards = [
        "(every ?i (range SIZE) (every ?j (range SIZE) (every ?k (range SIZE) true)))",
        "(+ 1 (repeat (repeat (repeat 1 SIZE) SIZE) SIZE))",
        "(common (range SIZE) (range SIZE))",
    ];
    for guard in guards {
        let fires = |size| {
            let guard = guard.replace("SIZE", size);
            saturate(&format!("(legalize drop (arith.addi ?a (const _)) ?a :when {guard})")).stdout
        };
        assert!(fires("20").contains("return %x"), "{guard}");
        assert_eq!(fires("60000"), MODULE, "{guard}");
    }
}

#[test]
fn a_right_side_that_is_too_large_is_not_built() {
    let joined = |each: &str| format!("(stablehlo.concatenate (each ?i (range 60000) {each}) :dimension 0)");
    assert_eq!(saturate(&format!("(rule wide (stablehlo.reshape ?x) {})", joined(&joined("?x")))).stdout, MODULE);
}

#[test]
fn rule_files_that_expand_without_end_are_refused() {
    let rows = format!("(table dims {})", "0 ".repeat(4000));
    let choices = "(or (stablehlo.abs _) (stablehlo.negate _)) ".repeat(5);
    for (rules, reason) in [
        ("(include my.rules)", "includes itself"),
        ("(pattern (p ?x) (arith.addi (p ?x) (p ?x))) (rule r (p ?x) ?x)", "does a fragment use itself?"),
        ("(define (f ?x) (+ 1 (f ?x))) (rule r (arith.addi ?x ?x) ?x :when (f 1))", "does a fragment use itself?"),
        (&"(".repeat(100_000), "limit of 128"),
        (
            &format!("{rows} (rule r (stablehlo.concatenate {choices} ?x :dimension ?d) ?x :for ((?d dims)))"),
            "variants",
        ),
    ] {
        assert_refused(saturate(rules), reason);
    }
}

#[test]
fn every_subcommand_takes_the_deepest_nesting() {
    let depth = 250;
    let opening: String = (0..depth).map(|at| format!("%{at} = scf.if %c -> i32 {{\n")).collect();
    let closing = |at| format!("scf.yield %{at} : i32 }} else {{ scf.yield %x : i32 }}\n");
    let module = format!(
        "func.func @f(%c: i1, %x: i32) -> i32 {{\n{opening}%{depth} = arith.addi %x, %x : i32\n{}return %0 : i32\n}}",
        (1..=depth).rev().map(closing).collect::<String>()
    );
    for arguments in [
        &["in.mlir", "--saturate", "--greedy", "--emit=sexpr"][..],
        &["explain", "in.mlir"],
        &["verify", "in.mlir", "in.mlir"],
    ] {
        let outcome = run(&module, "", arguments);
        assert_eq!(outcome.status, Some(0), "{arguments:?}: {}", outcome.stderr);
    }
    assert!(run(&module, "", &["run", "in.mlir", "--input=1", "--input=21"]).stdout.contains("42"));
}

#[test]
fn a_splat_of_a_trillion_elements_is_never_expanded() {
    let module = "func.func @f() -> T {
      %c = arith.constant dense<1.5> : T
      %0 = arith.addf %c, %c : T
      return %0 : T
    }"
    .replace('T', "tensor<1000000x1000000xf32>");
    let outcome = run(&module, "", &["in.mlir", "--saturate", "--iree-flow-outline-constants"]);
    assert!(outcome.stdout.contains("arith.constant dense<3.0"), "{outcome:?}");
}

#[test]
fn a_few_lines_cannot_ask_for_billions_of_results() {
    let module: String = (0..2000).map(|at| format!("%{at}:600000 = acme.many\n")).collect();
    assert_refused(run(&module, "", &["in.mlir"]), "more results than the limit");
}

#[test]
fn a_recursive_call_ends_cleanly() {
    let module = "func.func @f() {\n  call @f() : () -> ()\n  return\n}\n";
    assert_eq!(run(module, "", &["in.mlir", "--inline", "--saturate", "--symbol-dce"]).stdout, module);
    assert_refused(run(module, "", &["run", "in.mlir"]), "256");
}

#[test]
fn explaining_a_rule_that_grows_for_ever_is_cut_short() {
    let flags = ["explain", "examples/scale.mlir", "--greedy=rules=tests/golden/explain/grow.rules"];
    let outcome = finish(eqopt().args(flags));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    assert!(outcome.stdout.contains("only the first 100 steps are shown"));
    assert!(outcome.stdout.len() < 200_000);
}
