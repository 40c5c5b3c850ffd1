//! A study file is refused or accepted, and never breaks the reader.
#![no_main]

use std::sync::LazyLock;

use dynid_experiments::study::{Registry, Study};

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Study::parse(&String::from_utf8_lossy(bytes), &REGISTRY);
});
