//! The `sessim` binary, as its users run it.

mod authoring;
mod check;
mod check_host;
mod check_host_limits;
mod ci_examples;
mod confinement;
mod defects;
mod diagnostics;
mod docs;
mod explore;
mod fakes;
mod false_blame;
#[path = "../../tools/fuzz/src/properties.rs"]
mod fuzzed_properties;
mod http_limits;
mod import;
mod kept_files;
mod layers;
mod limits;
mod machine;
mod merge;
mod message_rules;
mod mishaps;
mod one_verdict;
mod properties;
mod real_providers;
mod released;
mod replays;
mod reports;
mod run;
mod runtime;
mod saved_files;
mod snapshots;
mod support;
mod wrap;
