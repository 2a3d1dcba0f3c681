#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sessim_fuzz::properties::scenario(bytes));
