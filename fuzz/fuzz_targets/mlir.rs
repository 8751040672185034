//! The MLIR reader and writer.
#![no_main]

use eqopt::text;
use eqopt_fuzz::{DIALECTS, accepted, assert_reads_back, source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(module) = source(bytes).and_then(|source| accepted(text::read(&source, &DIALECTS))) {
        assert_reads_back(&module, &DIALECTS);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    eqopt_fuzz::mutate(data, size, max_size, seed)
});
