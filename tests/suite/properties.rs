//! What must hold for every module. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a run longer, or another.

use std::cell::Cell;
use std::sync::LazyLock;

use eqopt::check::{Options, Verdict, verify};
use eqopt::dialect::Dialects;
use eqopt::ir::Module;
use eqopt::pass::{self, Context, Registry, Setup, Step};
use eqopt::rule::RuleSet;
use eqopt::saturate::{self, Strategy};
use eqopt::source::Source;
use eqopt::text::{self, Writer};
use proptest::prelude::{ProptestConfig, TestCaseError};
use proptest::test_runner::{RngSeed, TestCaseResult, TestRunner};
use proptest::{prop_assert, prop_assert_eq, sample};

use crate::programs::programs;

static RULES: LazyLock<RuleSet> = LazyLock::new(|| {
    let mut rules = RuleSet::new(&Dialects::builtin()).unwrap();
    rules.load("default").unwrap();
    rules
});

/// Tests a property on `cases` values, and gives how many it was.
fn for_all<S: proptest::strategy::Strategy>(cases: u32, values: S, test: impl Fn(S::Value) -> TestCaseResult) -> u32 {
    let mut config = ProptestConfig { failure_persistence: None, max_shrink_iters: 4000, ..ProptestConfig::default() };
    config.cases = if std::env::var_os("PROPTEST_CASES").is_some() { config.cases * cases / 256 } else { cases };
    config.rng_seed = if config.rng_seed == RngSeed::Random { RngSeed::Fixed(0) } else { config.rng_seed };
    TestRunner::new(config.clone()).run(&values, test).unwrap_or_else(|failure| panic!("{failure}"));
    config.cases
}

fn read(text: &str) -> Result<Module, TestCaseError> {
    let module = text::read(&Source::new("module.mlir", text)?, RULES.dialects());
    module.map_err(|error| TestCaseError::fail(format!("{error}\nin\n{text}")))
}

fn write(module: &Module) -> String {
    Writer::new(RULES.dialects()).to_string(module)
}

/// The text of `module` after saturation, or greedy rewriting.
fn optimized(mut module: Module, strategy: Strategy) -> Result<String, TestCaseError> {
    let mut options = saturate::Options::default();
    options.strategy = strategy;
    saturate::run(&mut module, &RULES, &options)?;
    Ok(write(&module))
}

/// Requires the text `after` to refine `before`, and says whether any input was decided.
fn refines(before: &Module, after: &str) -> Result<bool, TestCaseError> {
    let (options, mut is_decided) = (Options { cases: 300, unknown_ops: true, ..Options::default() }, false);
    for (name, verdict) in verify(before, &read(after)?, &options) {
        // An initializer that is undefined allows anything.
        if verdict.is_err()
            && verify(before, before, &options)
                .iter()
                .any(|(_, own)| own.as_ref().is_err_and(|error| error.message.starts_with("undefined")))
        {
            continue;
        }
        match verdict? {
            Verdict::Agrees(coverage) => is_decided |= coverage.agreed > 0,
            Verdict::Differs(found) => return Err(TestCaseError::fail(format!("@{name}: {found}\nafter\n{after}"))),
        }
    }
    Ok(is_decided)
}

#[test]
fn what_is_written_reads_back_the_same() {
    for_all(256, programs(1), |program| {
        let mut module = read(&program.0)?;
        prop_assert_eq!(&write(&module), &program.0);
        let terms = saturate::to_sexpr(&module, &RULES);
        module.ops_mut().iter_mut().for_each(|op| op.walk_mut(&mut |op| op.reprint()));
        let printed = write(&module);
        let mut again = read(&printed)?;
        prop_assert_eq!(saturate::to_sexpr(&again, &RULES), terms);
        again.ops_mut().iter_mut().for_each(|op| op.walk_mut(&mut |op| op.reprint()));
        prop_assert_eq!(write(&again), printed);
        Ok(())
    });
}

#[test]
fn rewriting_refines_its_input() {
    let (decided, strategies) =
        (Cell::new(0), [Strategy::Saturate, Strategy::Saturate, Strategy::Greedy { max_rewrites: Some(50) }]);
    let cases = for_all(256, (programs(1), sample::select(strategies.to_vec())), |(program, strategy)| {
        let module = read(&program.0)?;
        let is_decided = refines(&module, &optimized(module.clone(), strategy)?)?;
        decided.set(decided.get() + u32::from(is_decided));
        Ok(())
    });
    assert!(decided.get() > cases / 2, "only {} of {cases} modules are ever defined", decided.get());
}

#[test]
fn saturation_never_raises_the_cost() {
    for_all(256, programs(1), |program| {
        let (module, cost) =
            (read(&program.0)?, |module| saturate::cost(module, &RULES, &saturate::Options::default()));
        let text = optimized(module.clone(), Strategy::Saturate)?;
        let after = read(&text)?;
        let (before, after) = (cost(&module), cost(&after));
        prop_assert!(after <= before, "the cost went from {before} to {after}:\n{text}");
        Ok(())
    });
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let pools = [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    // Only large modules are worked on in parallel.
    for_all(4, programs(400), |program| {
        let [one, many] =
            pools.each_ref().map(|pool| pool.install(|| optimized(read(&program.0)?, Strategy::Saturate)));
        prop_assert!(one? == many?);
        Ok(())
    });
}

#[test]
fn passes_keep_behaviour_in_any_order() {
    let names = ["inline", "symbol-dce", "iree-flow-outline-constants", "iree-abi-wrap-entry-points", "saturate"];
    let (registry, setup) = (Registry::builtin(), Setup::new(RULES.dialects()));
    let steps = names.map(|name| Step::build(registry.get(name).unwrap(), pass::Options::default(), &setup).unwrap());
    let orders = proptest::collection::vec(sample::select(names.to_vec()), 1..6);
    for_all(256, (programs(2), orders), |(program, order)| {
        let before = read(&program.0)?;
        let mut module = before.clone();
        for step in order.iter().filter_map(|name| steps.iter().find(|step| step.name() == *name)) {
            step.run(&mut module, &mut Context::new(RULES.dialects()))?;
        }
        refines(&before, &write(&module)).map(|_| ())
    });
}
