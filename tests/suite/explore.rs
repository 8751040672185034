//! `eqopt explore`, and the library under it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use eqopt::dialect::Dialects;
use eqopt::explore::{Options, Plan, explore};
use eqopt::ir::Module;
use eqopt::pass::{Context, Pass, Registry, Setup, Step};
use eqopt::rule::RuleSet;
use eqopt::source::{Result, Source};
use eqopt::text::{self, Writer};
use expect_test::expect_file;
use fastrand::Rng;
use itertools::Itertools;
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use crate::command::{Outcome, eqopt, finish, root};

const STEPS: &str = "inline,symbol-dce,saturate{rules=fold,integers},greedy{rules=integers},iree-flow-outline-constants,\
    iree-abi-wrap-entry-points,iree-flow-export-benchmark-funcs,\
    iree-flow-insert-debug-target-at-ordinal{break-debug-target=@main:1}";

/// A module on which the order of [`STEPS`] matters, and for some orders of which the break fails.
fn random_module(rng: &mut Rng) -> String {
    const TYPE: &str = "tensor<2xi32>";
    let mut function = |header: &str, kinds: usize| {
        let length = rng.usize(2..8);
        let lines = (0..length).map(|at| {
            let [a, b] = [(); 2].map(|()| rng.usize(at.max(2) - 2..=at));
            let op = match rng.usize(..kinds) {
                0 => format!("arith.constant dense<[{a}, 7]> : {TYPE}"),
                1 => format!("arith.addi %v{a}, %v{b} : {TYPE}"),
                2 => format!("arith.subi %v{a}, %v{b} : {TYPE}"),
                3 | 4 => format!("flow.dispatch @kernels::@k{b}(%v{a}) : ({TYPE}) -> {TYPE}"),
                _ => format!("util.call @layer(%v{a}) : ({TYPE}) -> {TYPE}"),
            };
            format!("  %v{} = {op}\n", at + 1)
        });
        format!(
            "util.func {header}(%v0: {TYPE}) -> {TYPE} {{\n{}  util.return %v{length} : {TYPE}\n}}\n",
            lines.format("")
        )
    };
    function("private @layer", 5) + &function("public @main", 7)
}

/// The text of `module`, with its values numbered in the order of their definitions.
fn canonical(module: &Module, dialects: &Dialects) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(%\w+)( =|:)?").unwrap());
    let (mut numbers, mut count) = (HashMap::new(), 0);
    let rename = |found: &Captures| {
        let mark = found.get(2).map_or("", |mark| mark.as_str());
        if !mark.is_empty() {
            count += 1;
            numbers.insert(found[1].to_owned(), count);
        }
        format!("%{}{mark}", numbers[&found[1]])
    };
    NAME.replace_all(&Writer::new(dialects).to_string(module), rename).split_whitespace().join(" ")
}

/// A plan over some of `pool`, and its orderings as brute force finds them.
fn random_plan(pool: &[Step], rng: &mut Rng) -> (Plan, Vec<Vec<usize>>) {
    let (mut pool, count) = (pool.to_vec(), rng.usize(3..=4));
    rng.shuffle(&mut pool);
    let mut pick = || rng.u8(..3).eq(&0).then(|| rng.usize(..count));
    let [twice, optional, repeated, earlier, first, last] = [(); 6].map(|()| pick());
    let (twice, before) = (twice.filter(|_| repeated.is_none()), earlier.map(|step| (step, (step + 1) % count)));
    let mut plan = Plan::new((0..count).chain(twice).map(|step| pool[step].clone())).unwrap();
    optional.inspect(|&step| plan.allow_skipping(step));
    repeated.inspect(|&step| plan.allow_repeats(step, 2).unwrap());
    before.inspect(|&(earlier, later)| plan.require_before(earlier, later));
    first.inspect(|&step| plan.require_first(step));
    last.inspect(|&step| plan.require_last(step));
    let is_allowed = |ordering: &Vec<usize>| {
        let runs_as_told = |step: usize| {
            let listed = 1 + usize::from(twice == Some(step));
            let fewest = if optional == Some(step) { 0 } else { listed };
            (fewest..=listed + usize::from(repeated == Some(step)))
                .contains(&ordering.iter().filter(|&&at| at == step).count())
        };
        (0..count).all(runs_as_told)
            && ordering.iter().tuple_combinations().all(|(&a, &b)| before != Some((b, a)))
            && first.is_none_or(|step| ordering[0] == step)
            && last.is_none_or(|step| ordering.last() == Some(&step))
    };
    let sequences = (1..=count + 1).flat_map(|length| vec![0..count; length].into_iter().multi_cartesian_product());
    (plan, sequences.filter(is_allowed).collect())
}

#[test]
fn outcomes_are_those_of_running_each_ordering_separately() {
    let dialects = Dialects::builtin();
    let pool = Plan::parse(STEPS, &Registry::builtin(), &Setup::new(&dialects)).unwrap();
    let (costs, mut with_failures, mut with_choice) = (RuleSet::new(&dialects).unwrap(), 0, 0);
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let source = Source::new("in.mlir", random_module(&mut rng)).unwrap();
        let (plan, orderings) = random_plan(pool.steps(), &mut rng);
        let read = || text::read(&source, &dialects).unwrap();
        // For each result, the number of orderings and the first, which is the shortest.
        let (mut outcomes, mut failures) = (BTreeMap::new(), BTreeMap::new());
        for ordering in &orderings {
            let mut module = read();
            let mut run = |&step: &usize| plan.steps()[step].run(&mut module, &mut Context::new(&dialects)).err();
            match ordering.iter().find_map(|step| Some((*step, run(step)?.message))) {
                Some(failure) => *failures.entry(failure).or_insert(0) += 1,
                None => outcomes.entry(canonical(&module, &dialects)).or_insert((0, ordering.clone())).0 += 1,
            }
        }
        let options = Options { max_kept_ops: rng.usize(..200), ..Options::default() };
        let Ok(found) = explore(&read(), &plan, &costs, &options) else {
            assert!(orderings.is_empty(), "seed {seed}");
            continue;
        };
        let text = |outcome| canonical(&found.module(outcome).unwrap(), &dialects);
        let ours = found.outcomes.iter().map(|outcome| (text(outcome), (outcome.orderings, outcome.ordering.clone())));
        assert_eq!(ours.sorted().collect_vec(), outcomes.clone().into_iter().collect_vec(), "seed {seed}");
        let ours =
            found.failures.iter().map(|it| ((*it.prefix.last().unwrap(), it.error.message.clone()), it.orderings));
        assert_eq!(ours.collect::<BTreeMap<_, _>>(), failures, "seed {seed}");
        assert!(found.is_exhaustive() && found.orderings == orderings.len() as u64, "seed {seed}");
        assert!(found.outcomes.is_sorted_by_key(|outcome| outcome.measure.cost), "seed {seed}");

        let sampled = explore(&read(), &plan, &costs, &Options { budget: 12, seed, ..options }).unwrap();
        assert!(sampled.runs() <= 12 && sampled.tried > 0, "seed {seed}");
        for outcome in &sampled.outcomes {
            assert!(orderings.contains(&outcome.ordering), "seed {seed}");
            assert!(outcome.orderings <= outcomes[&canonical(&sampled.module(outcome).unwrap(), &dialects)].0);
        }
        with_failures += usize::from(!failures.is_empty() && !outcomes.is_empty());
        with_choice += usize::from(outcomes.len() > 1);
    }
    assert!(with_failures >= 5 && with_choice >= 40, "only {with_failures} and {with_choice} cases were telling");
}

#[test]
fn work_follows_the_number_of_states() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    struct Count;
    impl Pass for Count {
        fn run(&self, _: &mut Module, _: &mut Context) -> Result<()> {
            RUNS.fetch_add(1, Relaxed);
            Ok(())
        }
    }
    let dialects = Dialects::builtin();
    let plan = Plan::new((0..12).map(|at| Step::new(&format!("count-{at}"), Count))).unwrap();
    let module = text::read(&Source::new("in.mlir", "acme.op\n").unwrap(), &dialects).unwrap();
    let costs = RuleSet::new(&dialects).unwrap();
    let found = explore(&module, &plan, &costs, &Options::default()).unwrap();
    assert_eq!((found.outcomes[0].orderings, RUNS.load(Relaxed)), (479_001_600, 12));
    assert_eq!(found.idle_steps().len(), 12);
}

fn run_in(folder: &Path, line: &str) -> Outcome {
    finish(eqopt().current_dir(folder).args(shlex::split(line).unwrap()))
}

/// The output of a command that must succeed on `input`, which is `in.mlir`.
fn output_on(input: &str, line: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.mlir"), input).unwrap();
    let outcome = run_in(folder.path(), line);
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    outcome.stdout
}

#[test]
fn the_examples_show_what_they_say() {
    let folder = root().join("examples/orderings");
    let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs = paths.filter(|path| path.extension().unwrap() == "mlir").collect_vec();
    assert_eq!(inputs.len(), 5);
    for input in inputs {
        let text = fs::read_to_string(&input).unwrap();
        let outcome = run_in(&folder, text.lines().find_map(|line| line.strip_prefix("// eqopt ")).unwrap());
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
        expect_file![input.with_extension("expected")].assert_eq(&outcome.stdout);
    }
}

#[test]
fn threads_change_nothing() {
    let input = random_module(&mut Rng::with_seed(3));
    for (budget, is_exhaustive) in [(20_000, true), (150, false)] {
        let [one, many] = [1, 5].map(|threads| {
            output_on(&input, &format!("explore in.mlir --passes={STEPS} --budget={budget} --threads={threads} --json"))
        });
        assert_eq!(one, many);
        let report: Value = serde_json::from_str(&one).unwrap();
        assert_eq!((&report["exhaustive"], &report["orderings"]), (&json!(is_exhaustive), &json!(40_320)));
    }
}

#[test]
fn the_saved_pipeline_finds_its_rules_from_another_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path();
    fs::copy(root().join("examples/orderings/regroup.rules"), path.join("my rules")).unwrap();
    fs::copy(root().join("examples/orderings/matrix-chain.mlir"), path.join("in.mlir")).unwrap();
    fs::create_dir(path.join("out")).unwrap();
    let passes = r#"'greedy{rules="my rules"},saturate{rules="fold,my rules"}'"#;
    let found = run_in(path, &format!("explore in.mlir --passes={passes} --optional=A --save=out/best.pipeline"));
    assert_eq!(found.status, Some(0), "{found:?}");
    let saved = fs::read_to_string(path.join("out/best.pipeline")).unwrap();
    assert!(saved.ends_with("\n(saturate :rules \"fold,../my rules\")\n"), "{saved}");
    let replayed = run_in(&path.join("out"), "../in.mlir --pipeline best.pipeline");
    assert_eq!((replayed.status, replayed.stdout), (Some(0), run_in(path, "in.mlir --rules='fold,my rules'").stdout));
}

#[test]
fn modules_that_differ_only_in_their_resources_are_not_merged() {
    let input = r#"
        func.func private @unused() -> tensor<1xi8> {
          %0 = arith.constant dense_resource<blob> : tensor<1xi8>
          return %0 : tensor<1xi8>
        }
        {-# dialect_resources: { builtin: { blob: "0x0100000007" } } #-}"#;
    struct Clear;
    impl Pass for Clear {
        fn run(&self, module: &mut Module, _: &mut Context) -> Result<()> {
            module.ops_mut().clear();
            Ok(())
        }
    }
    let dialects = Dialects::builtin();
    let sweep = Plan::parse("symbol-dce", &Registry::builtin(), &Setup::new(&dialects)).unwrap().steps()[0].clone();
    let (plan, costs) = (Plan::new([sweep, Step::new("clear", Clear)]).unwrap(), RuleSet::new(&dialects).unwrap());
    let module = text::read(&Source::new("in.mlir", input).unwrap(), &dialects).unwrap();
    let found = explore(&module, &plan, &costs, &Options::default()).unwrap();
    assert!(found.diff(1, 2).unwrap().contains("0x0100000007"));
}

#[test]
fn a_wrong_rule_shows_as_a_difference() {
    let folder = tempfile::tempdir().unwrap();
    let input = "func.func @f(%x: i8, %y: i8) -> i8 {\n  %0 = arith.addi %x, %y : i8\n  return %0 : i8\n}\n";
    fs::write(folder.path().join("in.mlir"), input).unwrap();
    fs::write(folder.path().join("bad.rules"), "(refine wrong (arith.addi ?x ?y) ?x)").unwrap();
    let outcome = run_in(folder.path(), "explore in.mlir --passes=saturate{rules=bad.rules} --optional=A --json");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!([0, 1].map(|at| report["outcomes"][at]["behaviour"].as_str().unwrap()), ["differs", "alike"]);
}

#[test]
fn a_huge_function_is_left_untested() {
    let input =
        "func.func @f(%x: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> { return %x : tensor<4096x4096xf32> }";
    let table = output_on(input, "explore in.mlir --passes=inline");
    assert!(table.contains("@f was not tested: its values have 16777216 elements"), "{table}");
}

#[test]
fn markup_in_a_symbol_stays_text() {
    let input = "func.func @\"</script><b>\"(%x: i8) -> i8 {\n  return %x : i8\n}\n";
    let [json, page] =
        ["json", "html"].map(|form| output_on(input, &format!("explore in.mlir --passes=inline,saturate --{form}")));
    let report: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(report["outcomes"][0]["findings"][0]["function"], "@\"</script><b>\"");
    assert!(page.contains(r"\u003c/script>\u003cb>") && !page.contains("<b>") && !page.contains("innerHTML"));
    assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
}

#[test]
fn bad_plans_are_refused() {
    let many = vec!["inline"; 21].join(",");
    for (flags, status, message) in [
        ("--passes=", 1, "there are no steps to order"),
        (&format!("--passes={many}"), 1, "past the limit of 20"),
        ("--passes=func.func(saturate)", 1, "flat list"),
        ("--passes=inline,saturate --first=inlin", 2, "did you mean `inline`?"),
        ("--passes=saturate{rules=fold,bits},saturate{rules=bits} --last=saturate", 2, "names several steps"),
        ("--passes=inline,saturate --before=inline", 2, "two steps or more"),
        ("--passes=inline,saturate --before=A,B --before=B,A", 1, "before itself"),
        (
            "--passes=inline,saturate{rules=fold,bits} --before=saturate{rules=fold,bits},A --first=A",
            1,
            "no ordering meets",
        ),
        ("--passes=inline --repeat=A:18446744073709551615", 2, "past the limit of 20"),
        ("--passes=inline --diff=1,2", 1, "there is no outcome 2"),
        ("--passes=inline --json --html", 2, "only one of"),
        (
            "--passes=iree-flow-insert-debug-target-at-ordinal{break-debug-target=@shift:5}",
            1,
            "no ordering that was tried",
        ),
    ] {
        let outcome = run_in(root(), &format!("explore examples/orderings/outline-and-fold.mlir {flags}"));
        assert!(outcome.status == Some(status) && outcome.stderr.contains(message), "{flags}: {outcome:?}");
    }
}
