//! What holds of every scenario of the reference runtime, written or generated.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use sessim_harness::command::{Loader, Setup, Target, run_variant};
use sessim_harness::files;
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

    #[test]
    fn any_scenario_passes_under_any_schedule_and_splits(file in any::<prop::sample::Index>(), seed in any::<u64>(), chunk in 1..64usize) {
        let subject = Arc::new(sessim::runtime_subject());
        let files = files::yaml_under(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios").as_ref());
        let source = files::read(&files[file.index(files.len())]).unwrap();
        let (path, mut document) = (&source.path, source.parse().unwrap());
        // Last among the rules, so that it never takes a point from one of the scenario's own.
        let steps = document["steps"].as_array_mut().unwrap();
        let place = steps.iter().rposition(|step| step.get("fault").or(step.get("hold")).is_some()).map_or(0, |last| last + 1);
        steps.insert(place, json!({ "fault": { "before": ["pipe-read", "tcp-read"], "do": { "chunk": chunk }, "times": 200 } }));
        let scenario = Loader::new(&subject).value(path, document).unwrap();
        let run = run_variant(&Setup::new(subject.clone(), Target::Sim, Vec::new()).unwrap(), &scenario.variants[0], seed, &Default::default());
        let failure = run.failure.filter(|failure| !failure.message.starts_with("the fault never fired"));
        prop_assert!(failure.is_none() && run.violations.is_empty(), "{}: {:?} {:?}", path, failure.map(|failure| failure.message.clone()), run.violations);
    }
}
