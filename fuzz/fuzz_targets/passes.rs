//! Every pass, on any module that can be read.
#![no_main]

use std::sync::LazyLock;

use eqopt::{pass::Pipeline, text};
use eqopt_fuzz::{DIALECTS, accepted, pipeline, source, transform};

static PIPELINES: LazyLock<Vec<Pipeline>> = LazyLock::new(|| {
    let texts = [
        "saturate",
        "saturate{rules=default,fast-math}",
        "greedy{max-rewrites=200}",
        "inline,symbol-dce,saturate",
        "iree-abi-wrap-entry-points,iree-flow-export-benchmark-funcs{dynamic-size=4}",
        "iree-abi-wrap-entry-points{invocation-model=coarse-fences}",
        "iree-flow-export-benchmark-funcs",
        "iree-flow-outline-constants,symbol-dce{drop-pinned=true}",
        "iree-flow-insert-debug-target-at-ordinal{break-debug-target=@main:1 trace-debug-target=@main:0}",
        "iree-flow-insert-debug-target-at-symbol{break-debug-target=. trace-debug-target=.}",
        "list-dispatches",
        "iree-codegen-legalize-num-workgroups-fn{resolve-shapes=true}",
    ];
    texts.iter().map(|text| pipeline(text, &DIALECTS)).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(module) = source(bytes).and_then(|source| accepted(text::read(&source, &DIALECTS))) {
        PIPELINES.iter().for_each(|pipeline| transform(&module, pipeline, &DIALECTS));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    eqopt_fuzz::mutate(data, size, max_size, seed)
});
