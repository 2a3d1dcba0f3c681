//! sessim inside `cargo test`.

mod environment;
mod explore;
#[cfg(feature = "checks")]
mod hosts;
#[cfg(feature = "proptest")]
mod property;
mod scenarios;

pub use explore::{Failed, Passed, explore, run};
#[cfg(feature = "checks")]
pub use hosts::{Host, run_host_tests};
pub use scenarios::run_scenario_tests;

/// Defines the `main` of a test target with `harness = false`, and a test that fails in any other target.
#[doc(hidden)]
#[macro_export]
macro_rules! __test_main {
    ($run:expr) => {
        #[allow(dead_code)]
        fn main() -> ::std::process::ExitCode {
            $run
        }

        #[test]
        fn this_target_needs_harness_false() {
            let name = env!("CARGO_CRATE_NAME");
            panic!(
                "no test here has run. Add to Cargo.toml:\n\n[[test]]\nname = \"{name}\"\nharness = false\n"
            );
        }
    };
}
