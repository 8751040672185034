//! Both readers of pipelines, and then the pipeline at work.
#![no_main]

use eqopt::pass::{Pipeline, Registry, Setup};
use eqopt_fuzz::{DIALECTS, MODULES, accepted, source, transform};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A slash could name a file outside the working folder, and `limits=none` asks for a search without end.
    let Some(input) = source(bytes).filter(|input| !input.text().contains('/') && !input.text().contains("none"))
    else {
        return;
    };
    let (registry, setup) = (Registry::builtin(), Setup::new(&DIALECTS));
    let readings = [Pipeline::read(&input, &registry, &setup), Pipeline::parse(input.text(), &registry, &setup)];
    for pipeline in readings.into_iter().filter_map(accepted) {
        _ = pipeline.to_string();
        MODULES.iter().for_each(|module| transform(module, &pipeline, &DIALECTS));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    eqopt_fuzz::mutate(data, size, max_size, seed)
});
