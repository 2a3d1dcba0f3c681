//! Scripts for the fakes that no workload has scripted: what the model does, and faults in its messages.
//!
//! All of it is either within a provider's rights or a death that the subject can see. A provider that
//! lives on and says nothing is left out, since no sound subject could tell it from a slow one.

use crate::{Framing, Program, Subject};
use serde_json::{Value, json};
use sessim_world::Rng;

const REPLIES: [&str; 5] = [
    "all is well.",
    "all is well.",
    "grüße, 世界 🌍",
    "two lines:\n  \"a\\b\"\n\nand data: {}",
    "\u{2028}ß\u{a0}é.",
];
/// A plain turn, with its handshake, has about this many messages from the provider.
const MESSAGES_IN_A_TURN: usize = 16;
/// How many turns are scripted if the prompts' texts are not known.
const BLIND_TURNS: usize = 4;

/// Adds the scripts to `given`, and gives the names of their fakes.
pub(super) fn script(subject: &Subject, seed: u64, steps: &[&Value], given: &mut Value) -> Vec<String> {
    let text_of = |step: &&Value| {
        let (method, params) = step.as_object()?.iter().next()?;
        let text = params[&subject.stock.prompt(method)?.text].as_str()?;
        Some(text.lines().next()?.to_owned())
    };
    let prompts = Vec::from_iter(steps.iter().filter_map(text_of));
    let mut names = Vec::new();
    for fake in subject.programs.iter().filter(|program| program.has_model && !subject.stock.is_declined) {
        let is_taken =
            |place: &Value| ["scripts", "programs"].iter().any(|key| place[key].get(&fake.name).is_some());
        if fake.name != subject.main && !is_taken(given) && !steps.iter().any(|step| is_taken(step)) {
            let mut rng = Rng::new(seed, &format!("script of {}", fake.name));
            given["scripts"][&fake.name] = whole_script(fake, &prompts, &mut rng);
            names.push(fake.name.clone());
        }
    }
    names
}

fn whole_script(fake: &Program, prompts: &[String], rng: &mut Rng) -> Value {
    let [has_acts, has_failures, has_pace, has_death] = std::array::from_fn(|_| rng.one_in(2));
    let mut turns = Vec::new();
    for at in 0..if prompts.is_empty() { BLIND_TURNS } else { prompts.len() } {
        let mut acts = if has_acts { preamble(rng) } else { Vec::new() };
        acts.push(reply(at + 1, rng));
        if has_failures && rng.one_in(3) {
            acts.truncate(rng.between(acts.len() - 1, acts.len()));
            acts.push(rng.pick(&[json!({ "fail": 400 }), json!({ "fail": 500 }), json!("cut-off")]).clone());
        }
        turns.push(prompts.get(at).map_or(json!(acts), |text| json!({ "when": text, "do": acts })));
    }
    let (pace, death) = (has_pace.then(|| pace(rng)), has_death.then(|| death(fake, turns.len(), rng)));
    let faults = Vec::from_iter(pace.into_iter().chain(death));
    if faults.is_empty() { json!({ "turns": turns }) } else { json!({ "turns": turns, "faults": faults }) }
}

/// What the model does before it replies.
fn preamble(rng: &mut Rng) -> Vec<Value> {
    let wait = json!({ "wait": rng.pick(&["1ms", "30ms", "300ms"]) });
    let acts = [wait, json!({ "think": "Let me think." }), json!({ "shell": "true" })];
    acts.into_iter().filter(|_| rng.one_in(2)).collect()
}

fn reply(number: usize, rng: &mut Rng) -> Value {
    let text = format!("Answer {number}: {}", rng.pick(&REPLIES));
    match rng.below(16) {
        // More than a pipe holds.
        0 => json!({ "say": { "$join": [text, { "$repeat": " and more", "size": 70_000 }] } }),
        1..8 => json!({ "stream": { "text": text, "chunk": rng.pick(&[3, 7, 11]), "every": "1ms" } }),
        _ => json!({ "say": text }),
    }
}

/// A message rule that changes how messages are split, timed or spelt, but not what they say.
fn pace(rng: &mut Rng) -> Value {
    let (action, times) = match rng.below(6) {
        0 | 1 => (json!({ "split": "random" }), 20),
        2 => (json!({ "delay": "5ms" }), 20),
        3 => ("escape-unicode".into(), 100),
        4 => ("respell".into(), 100),
        _ => {
            (json!({ "stderr": { "$repeat": format!("{}\n", "a log line ".repeat(9)), "size": 70_000 } }), 1)
        }
    };
    json!({ "on": { "provider": "$any" }, "times": times, "do": action })
}

fn death(fake: &Program, turns: usize, rng: &mut Rng) -> Value {
    let action = match rng.below(5) {
        0 => json!({ "exit": 0 }),
        1 => json!({ "exit": 1 }),
        2 if fake.framing != Framing::Http => {
            json!([{ "truncate": rng.between(1, 12) }, "forward", { "kill": "KILL" }])
        }
        _ => json!({ "kill": "KILL" }),
    };
    let (side, most) = match rng.below(4) {
        0 => ("host", 3 + turns),
        1 => ("provider", MESSAGES_IN_A_TURN * turns),
        _ => ("provider", MESSAGES_IN_A_TURN),
    };
    // In one launch only, so that a subject which starts it again gets further.
    json!({ "on": { side: "$any" }, "nth": rng.between(1, most), "launch": 1, "do": action })
}
