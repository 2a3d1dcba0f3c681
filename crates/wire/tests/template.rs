use serde_json::json;
use sessim_wire::template::*;

#[test]
fn variables_keep_their_type_alone_and_join_text_otherwise() {
    let known = Variables::from([("n".into(), json!(3)), ("case".into(), json!({"text": "n=${n}"}))]);
    let read =
        substitute(&json!(["$n", "${case.text}, ${later}", "$${n}", "$any"]), &known, &mut Growth::default())
            .unwrap();
    let saved = Variables::from([("later".into(), json!("${n}"))]);
    assert_eq!(expand(&read, &saved), Ok(json!([3, "n=3, ${n}", "${n}", "$any"])));
}

#[test]
fn a_generated_size_is_exact_and_limited() {
    let made = |size| expand(&json!({"$repeat": "aé", "size": size}), &Variables::new());
    assert_eq!(made("5"), Ok(json!("aéa.")));
    assert!(made("1GiB").unwrap_err().contains("limit"));
}

#[test]
fn a_cycle_is_refused() {
    let cycle = Variables::from([("a".into(), json!(["${a}", "${a}"]))]);
    assert!(substitute(&json!("${a}"), &cycle, &mut Growth::default()).unwrap_err().contains("without end"));
}

#[test]
fn a_placeholder_is_filled_once_and_other_braces_stay() {
    let values = [("home", "/{prompt}".to_owned()), ("prompt", "{home}".to_owned())];
    let filled =
        with_placeholders(&json!({ "{home}": [r#"{"a":"{prompt}"} {{home}} {homes} $home {"#] }), &values);
    assert_eq!(filled, Ok(json!({ "/{prompt}": [r#"{"a":"{home}"} {/{prompt}} {homes} $home {"#] })));
}

#[test]
fn a_rule_draws_on_its_message_and_its_strings_stay_text() {
    let (message, request) = (json!({ "id": 7, "data": { "$hex": "41" } }), json!({ "method": "m" }));
    let saved = Variables::from([("n".into(), json!("ab"))]);
    let fill = |value| Scope::new(Some(&message), Some(&request), &saved).fill(&value);
    assert_eq!(
        fill(json!(["$n", "$${n}", { "$at": "/data" }])),
        Ok(json!(["$n", "$${n}", { "$hex": "41" }]))
    );
    assert_eq!(fill(json!({ "$repeat": "${n}", "times": 2 })), Ok(json!("${n}${n}")));
    assert_eq!(fill(json!({ "$repeat": { "$saved": "n" }, "times": 2 })), Ok(json!("abab")));
    let joined =
        json!({ "$join": [{ "$string": { "$at": "/id" } }, { "$json": { "$request": "/method" } }] });
    assert_eq!(fill(joined), Ok(json!("7\"m\"")));
    assert!(fill(json!({ "$saved": "other" })).unwrap_err().contains("nothing is saved"));
}
