//! Runs one of `targets.rs` under libFuzzer. Start it with `tests/fuzz/run`.
#![no_main]

use std::sync::LazyLock;

use agentgrid::fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let target_name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let entry = TARGETS.iter().find(|(name, _)| *name == target_name);
    entry.unwrap_or_else(|| panic!("the targets are {:?}", TARGETS.map(|(name, _)| name))).1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
