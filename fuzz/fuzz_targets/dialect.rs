//! The dialect reader, and then the dialect at work. An input is a description, a line `// -----`, and a module.
#![no_main]

use eqopt::pass::{Pipeline, Registry, Setup};
use eqopt::text;
use eqopt_fuzz::{DIALECTS, accepted, assert_reads_back, source, transform};

fn load_and_use(bytes: &[u8]) -> Option<()> {
    let (description, module) = str::from_utf8(bytes).ok()?.split_once(text::SPLIT_MARKER)?;
    let mut dialects = DIALECTS.clone();
    accepted(dialects.load(&source(description.as_bytes())?))?;
    let module = accepted(text::read(&source(module.as_bytes())?, &dialects))?;
    assert_reads_back(&module, &dialects);
    let passes = "inline,saturate{rules=fold,floats},symbol-dce";
    let pipeline = accepted(Pipeline::parse(passes, &Registry::builtin(), &Setup::new(&dialects)))?;
    transform(&module, &pipeline, &dialects);
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load_and_use(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    eqopt_fuzz::mutate(data, size, max_size, seed)
});
