//! YAML that we print reads back the same.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use sessim_wire::text::{self, Source};

fn any_value() -> impl Strategy<Value = Value> {
    let awkward = prop::sample::select(vec![
        "no", "1.10", "02:00", "007", "~", "null", "true", "- a", "a: b", "#", "", " ", "<<", "1e3", "-",
    ]);
    let text = prop_oneof![
        awkward.prop_map(str::to_owned),
        any::<String>(),
        prop::collection::vec(any::<char>(), 0..8).prop_map(String::from_iter)
    ];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text.clone().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        let entries = prop::collection::vec((text.clone(), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            entries.prop_map(Value::from_iter)
        ]
    })
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn what_is_printed_parses_back(value in any_value()) {
        let document = json!({ "key": value });
        let printed = text::document(&document);
        prop_assert_eq!(Source::new("printed", &printed).parse().map_err(|problem| problem.to_string()), Ok(document), "{}", printed);
    }
}
