use super::*;
use jiff::tz::Offset;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

/// A credential's text, with its account and time if it was built as a dated subscription.
fn credential() -> impl Strategy<Value = (String, Option<(&'static str, i64)>)> {
    let blank = || select(vec![Value::Null, json!(""), json!(" \t"), json!(7)]);
    let flaw = prop_oneof![6 => Just(""), 4 => select(vec!["key", "account", "tokens", "time", "cut"])];
    let parts = (
        select(vec!["a", "a", "b"]),
        0..3i64,
        select(vec![0, 2, -9]),
        select(TOKENS.to_vec()),
        blank(),
        flaw,
    );
    parts.prop_map(|(account, step, hours, token, blank, flaw)| {
        // Steps of a millisecond and of an hour, either side of midnight.
        let milliseconds = 1_767_225_599_999 + [0, 1, 3_600_000][step as usize];
        let time = Timestamp::from_millisecond(milliseconds).unwrap().display_with_offset(Offset::constant(hours));
        let mut json = json!({ API_KEY: blank, "tokens": { "account_id": account, token: "t" }, "last_refresh": time.to_string() });
        match flaw {
            "key" => json[API_KEY] = json!("sk-1"),
            "account" => json["tokens"]["account_id"] = blank,
            "tokens" => json["tokens"][token] = blank,
            "time" => json["last_refresh"] = blank,
            _ => {}
        }
        let mut text = json.to_string();
        text.truncate(text.len() - usize::from(flaw == "cut"));
        (text, flaw.is_empty().then_some((account, milliseconds)))
    })
}

#[test]
fn only_a_strictly_later_login_of_the_same_account_supersedes() {
    sessim_world::os::run("test", Vec::new(), async |world| {
        let config = Config {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(
            &(credential(), credential()),
            |((sandbox, ours), (local, theirs))| {
                let expected =
                    ours.zip(theirs).is_some_and(|(ours, theirs)| ours.0 == theirs.0 && ours.1 > theirs.1);
                let parse = |text: &str| Credential::parse(text.as_bytes());
                prop_assert_eq!(parse(&sandbox).supersedes(&parse(&local), &world), expected);
                Ok(())
            },
        );
        outcome.unwrap();
        0
    });
}

#[test]
fn a_byte_order_mark_is_no_flaw() {
    let text = "\u{feff}{\r\n\"tokens\": {\"account_id\": \"a\", \"id_token\": \"t\"}\r\n}\r\n";
    assert_eq!(Credential::parse(text.as_bytes()).account(), Some("a"));
}
