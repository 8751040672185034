//! The rule reader, and then the rules at work.
#![no_main]

use std::sync::LazyLock;

use eqopt::pass::{Pipeline, Rewrite, Step};
use eqopt::rule::RuleSet;
use eqopt::saturate::{Options, Strategy};
use eqopt_fuzz::{DIALECTS, MODULES, accepted, source, transform};

static PRELUDE: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(&DIALECTS).expect("the prelude loads"));

/// Whether the rules may name a file outside the working folder. The fuzzer must not wander through the machine.
fn may_leave_the_folder(text: &str) -> bool {
    (text.contains("include") || text.contains("import")) && text.replace("(/ ", "").contains('/')
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(source) = source(bytes).filter(|source| !may_leave_the_folder(source.text())) else { return };
    let mut rules = PRELUDE.clone();
    if accepted(rules.load_source(&source)).is_none() {
        return;
    }
    for strategy in [Strategy::Saturate, Strategy::Greedy { max_rewrites: Some(200) }] {
        let mut options = Options::default();
        options.strategy = strategy;
        let pipeline = Pipeline::from_iter([Step::new("rewrite", Rewrite { rules: rules.clone(), options })]);
        MODULES.iter().for_each(|module| transform(module, &pipeline, &DIALECTS));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    eqopt_fuzz::mutate(data, size, max_size, seed)
});
