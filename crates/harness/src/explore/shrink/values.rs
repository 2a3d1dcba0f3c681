//! Shrinks what is inside the steps and `given`: keys, items, counts, sizes, durations and texts.

use super::shrinker::{Shrinker, steps};
use serde_json::Value;
use sessim_world::units;

/// Returns whether anything got simpler.
pub(super) fn simplify(shrinker: &mut Shrinker<'_>) -> bool {
    let before = shrinker.best.clone();
    try_without(shrinker, "", "pid-pool");
    if !try_without(shrinker, "", "given") {
        visit(shrinker, "/given");
    }
    for (index, step) in steps(&before).iter().enumerate() {
        for name in step.as_object().into_iter().flat_map(|step| step.keys()) {
            visit(shrinker, &child(&format!("/steps/{index}"), name));
        }
    }
    shrinker.best != before
}

fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn try_without(shrinker: &mut Shrinker<'_>, pointer: &str, key: &str) -> bool {
    let before = shrinker.best.clone();
    let mut candidate = before.clone();
    let removed = match candidate.pointer_mut(pointer) {
        Some(Value::Object(map)) => map.shift_remove(key),
        Some(Value::Array(items)) => {
            key.parse().ok().filter(|index| *index < items.len()).map(|index| items.remove(index))
        }
        _ => None,
    };
    // A step that loses its `as` may only wait out its deadline, which is no simpler, so elapsed times are compared.
    let mut elapsed = |document: &Value| shrinker.run(document).map(|run| run.elapsed());
    let would_wait = key == "as" && elapsed(&candidate) > elapsed(&before);
    removed.is_some() && !would_wait && shrinker.accept(candidate)
}

fn visit(shrinker: &mut Shrinker<'_>, pointer: &str) {
    let keys: Vec<String> = match shrinker.best.pointer(pointer) {
        Some(Value::Object(map)) => map.keys().cloned().collect(),
        // A setting goes back to its default or stays. A timeout of 1 ms would fail a sound program too.
        _ if pointer.starts_with("/given/settings") => return,
        Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => return lessen(shrinker, pointer),
    };
    // Last first, so that removing an item leaves the earlier ones where they are.
    for key in keys.iter().rev() {
        // A fault without its selectors would still fail, and would say less about the bug.
        let is_selector = pointer.starts_with("/steps") && ["by", "actor"].contains(&key.as_str());
        if is_selector || !try_without(shrinker, pointer, key) {
            visit(shrinker, &child(pointer, key));
        }
    }
}

fn lessen(shrinker: &mut Shrinker<'_>, pointer: &str) {
    const ROUNDS_MAX: usize = 12;
    for _ in 0..ROUNDS_MAX {
        let smaller = shrinker.best.pointer(pointer).map(smaller).unwrap_or_default();
        let accepted = smaller.into_iter().any(|value| {
            let mut candidate = shrinker.best.clone();
            candidate.pointer_mut(pointer).map(|place| *place = value).is_some() && shrinker.accept(candidate)
        });
        if !accepted {
            return;
        }
    }
}

/// 1, then the power of ten below, then half.
fn smaller_numbers(number: u64) -> Vec<u64> {
    let mut numbers = vec![1, 10u64.pow(number.saturating_sub(1).max(1).ilog10()), number / 2];
    numbers.retain(|smaller| (1..number).contains(smaller));
    numbers.dedup();
    numbers
}

/// Simpler values of the same kind, simplest first.
fn smaller(value: &Value) -> Vec<Value> {
    const STATEMENTS_MAX: usize = 24;
    if let Some(number) = value.as_u64() {
        return smaller_numbers(number).into_iter().map(Value::from).collect();
    }
    let Some(text) = value.as_str() else { return Vec::new() };
    if let Ok(duration) = units::duration_of(value) {
        let shown = |millis| units::show_duration(std::time::Duration::from_millis(millis)).into();
        return smaller_numbers(duration.as_millis() as u64).into_iter().map(shown).collect();
    }
    if let Some(size) = units::size_of(value).ok().filter(|_| text.contains('B')) {
        return smaller_numbers(size as u64).into_iter().map(Value::from).collect();
    }
    let statements: Vec<&str> = text.split_inclusive(['\n', ';']).collect();
    let without =
        |index: usize| [&statements[..index], &statements[index + 1..]].concat().concat().trim().into();
    match statements.len() {
        2..=STATEMENTS_MAX => (0..statements.len()).rev().map(without).collect(),
        _ if text.len() > 48 => vec![text[..text.floor_char_boundary(text.len() / 2)].into()],
        _ => Vec::new(),
    }
}
