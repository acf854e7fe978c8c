#![no_main]

libfuzzer_sys::fuzz_target!(|data: &str| tagcast::fuzzing::expression(data));
