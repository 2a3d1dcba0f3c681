//! What holds of every generated scenario of the reference runtime. `scenario_tests!` has the written ones.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sessim_harness::command::{Loader, Setup, Target, run_variant};
use sessim_wire::text::{self, Source};
use std::sync::Arc;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(40))]
    #[test]
    fn a_generated_scenario_passes_and_runs_the_same_from_its_file(seed in any::<u64>()) {
        let subject = Arc::new(sessim::runtime_subject());
        let document = sessim_harness::command::generate(&subject, seed);
        let from_value = Loader::new(&subject).value("generated", document.clone()).unwrap();
        let from_file = Loader::new(&subject).sources(vec![Ok(Source::new("file", &text::document(&document)))]).unwrap().remove(0);
        let setup = Setup::new(subject.clone(), Target::Sim, Vec::new()).unwrap();
        let [first, second] = [from_value, from_file].map(|scenario| run_variant(&setup, &scenario.variants[0], seed, &Default::default()));
        prop_assert!(first.passed(), "sessim explore --seed {} --seeds 1", seed);
        prop_assert_eq!(first.digest, second.digest);
    }
}
