//! Draws a story from a seed, by mixing the checks with each other and with random text, pace and deaths.
//!
//! Each seed first leaves out some kinds of fault and text altogether, so that the remaining kinds occur more often.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sessim_world::Rng;

use super::story::{Kind, Part, Scene, Shape, Story, Turn};
use crate::host::catalog::Catalog;
use crate::host::check::{Check, Mix, StopSignal};
use crate::host::imported::Recorded;

const SESSIONS: [&str; 3] = ["chat-1", "chat-10", "chat-2"];
const DRAWS_MAX: usize = 20;
/// How many turns of a log one seed varies.
const EXCERPT_MAX: usize = 4;
/// A plain turn has about this many messages from the provider.
const MESSAGES_IN_A_TURN: usize = 14;

const ASCII_ATOMS: [&str; 30] = [
    " ", "  ", "\n", "\n\n", "\t", "\"", "\\", "\\n", "\\u0041", "{", "}", "]", ",", ":", "data: ", "null",
    "0", "%s", "$&", "'", "/", "a", "ab", "error", "[DONE]", "<", "&", "=", "-", "|",
];
const WIDE_ATOMS: [&str; 9] =
    ["é", "e\u{301}", "世", "🌍", "👩\u{200d}🚀", "\u{a0}", "\u{feff}", "\u{2028}", "ß"];

/// What may go into a story for one host.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pantry {
    /// The checks that apply to it, at the level that counts.
    pub usable: BTreeSet<String>,
    /// For each failure that a baseline lists, the checks that bring it about together.
    pub known: Vec<Vec<String>>,
    /// Whether the host gets a message that says that the turn is over, and so can tell a death from an end.
    pub sees_the_end: bool,
}

impl Pantry {
    fn is_known(&self, id: &str) -> bool {
        self.known.iter().any(|together| *together == [id])
    }

    /// Whether the check `id` may be mixed in. `kin` are the other checks whose bugs that would bring out too.
    fn offers(&self, id: &str, kin: &[&str]) -> bool {
        self.usable.contains(id) && !self.is_known(id) && !kin.iter().any(|id| self.is_known(id))
    }
}

pub(super) fn story(seed: u64, catalog: &Catalog, pantry: &Pantry) -> Story {
    first_new(seed, catalog, pantry, |generator| generator.story(seed))
}

/// The first seeds play each of the sessions as it was. The others vary a few turns of one.
pub(super) fn story_from(sessions: &[Vec<Recorded>], seed: u64, catalog: &Catalog, pantry: &Pantry) -> Story {
    match sessions.get(seed.wrapping_sub(1) as usize) {
        Some(turns) => Story {
            seed,
            scenes: turns.iter().map(|turn| replaying(turn, Shape::Plain, Vec::new())).collect(),
        },
        None => first_new(seed, catalog, pantry, |generator| generator.variation(sessions, seed)),
    }
}

fn replaying(turn: &Recorded, shape: Shape, parts: Vec<Part>) -> Scene {
    Scene { shape, turns: vec![Turn { session: None, parts, recorded: Some(turn.clone()) }] }
}

/// The first draw that brings about no failure that the baseline lists.
fn first_new(seed: u64, catalog: &Catalog, pantry: &Pantry, draw: impl Fn(Generator) -> Story) -> Story {
    let draw =
        |attempt| draw(Generator { random: Rng::new(seed, &format!("host {attempt}")), catalog, pantry });
    let is_new = |story: &Story| {
        let likes = story.likes();
        let is_within = |together: &Vec<String>| together.iter().all(|id| likes.contains(id.as_str()));
        !pantry.known.iter().filter(|together| !together.is_empty()).any(is_within)
    };
    (0..DRAWS_MAX).map(draw).find(is_new).unwrap_or_else(plain)
}

pub(super) fn plain() -> Story {
    Story { seed: 0, scenes: vec![Scene { shape: Shape::Plain, turns: vec![Turn::default()] }] }
}

struct Generator<'a> {
    random: Rng,
    catalog: &'a Catalog,
    pantry: &'a Pantry,
}

/// The kinds of thing that one seed uses.
#[derive(Clone, Copy)]
struct Swarm {
    prompts: bool,
    texts: bool,
    pieces: bool,
    acts: bool,
    asides: bool,
    bytes: bool,
    endings: bool,
}

impl<'a> Generator<'a> {
    fn story(mut self, seed: u64) -> Story {
        let [texts, pieces, acts, asides, bytes, endings] = std::array::from_fn(|_| self.random.one_in(2));
        let swarm = Swarm { prompts: self.random.one_in(5), texts, pieces, acts, asides, bytes, endings };
        let has_sessions = self.pantry.usable.contains("HOST-200") && self.random.one_in(2);
        let sessions = &SESSIONS[..self.random.between(1, SESSIONS.len())];
        let count = if has_sessions { self.random.between(2, 4) } else { 1 };
        let scenes = (0..count).map(|at| {
            let shape = if has_sessions { self.shape(at + 1 == count) } else { Shape::Plain };
            let first = self.random.below(sessions.len());
            let sessions = match shape {
                Shape::SideBySide => vec![SESSIONS[first], SESSIONS[(first + 1) % SESSIONS.len()]],
                Shape::DuringATurn => vec![SESSIONS[first]; 2],
                _ => vec![SESSIONS[first]],
            };
            let turn = |session| Turn {
                session: has_sessions.then_some(session),
                parts: self.parts(swarm, shape),
                recorded: None,
            };
            Scene { shape, turns: sessions.into_iter().map(turn).collect() }
        });
        Story { seed, scenes: scenes.collect() }
    }

    fn variation(mut self, sessions: &[Vec<Recorded>], seed: u64) -> Story {
        let turns = &sessions[self.random.below(sessions.len())];
        let turns = &turns[self.random.below(turns.len())..];
        let count = self.random.between(1, EXCERPT_MAX).min(turns.len());
        let [pieces, asides, endings] = std::array::from_fn(|_| self.random.one_in(2));
        let swarm = Swarm { prompts: false, texts: false, acts: false, bytes: true, pieces, asides, endings };
        let scenes = turns[..count].iter().enumerate().map(|(at, turn)| {
            let shape =
                Some(self.shape(at + 1 == count)).filter(|shape| turn.session.is_some() && !shape.stalls());
            // The checks' faults are made for a turn that ends in a reply.
            let last = turn.acts.iter().rfind(|act| act.get("emit").is_none());
            let parts = match last.is_some_and(|act| act.get("say").is_some()) {
                true => self.parts(swarm, Shape::Plain),
                false => Vec::new(),
            };
            replaying(turn, shape.unwrap_or(Shape::Plain), parts)
        });
        Story { seed, scenes: scenes.collect() }
    }

    /// A disturbance shows its harm only in later prompts, so the last scene is usually a plain one.
    fn shape(&mut self, is_last: bool) -> Shape {
        let signal = *self.random.pick(&[StopSignal::Term, StopSignal::Kill]);
        let shape = *self.random.pick(&[
            Shape::SideBySide,
            Shape::DuringATurn,
            Shape::Cancelled,
            Shape::Interrupted(signal),
            Shape::ThenRestarted(signal),
            Shape::ThenProviderKilled,
        ]);
        let is_offered = shape.like().is_some_and(|id| self.pantry.offers(id, &[]));
        if is_offered && !is_last && self.random.one_in(3) { shape } else { Shape::Plain }
    }

    fn parts(&mut self, swarm: Swarm, shape: Shape) -> Vec<Part> {
        let mut parts = Vec::new();
        if swarm.prompts {
            parts.extend(
                self.mixed(Mix::Prompt)
                    .map(|check| part(&check.id, Kind::Prompt(check.ask["prompt"].clone()))),
            );
        }
        for _ in 0..self.count(swarm.texts, 3) {
            parts.extend(self.text());
        }
        if swarm.pieces && self.pantry.offers("HOST-9", &["HOST-71", "HOST-72", "HOST-73"]) {
            parts.push(part("HOST-9", Kind::Chunk(*self.random.pick(&[1, 2, 3, 5, 11, 40]))));
        }
        if shape.stalls() {
            return parts;
        }
        for _ in 0..self.count(swarm.acts, 3) {
            let act = self.act(&parts);
            parts.extend(act);
        }
        for _ in 0..self.count(swarm.asides, 3) {
            let aside = self.mixed(Mix::Aside).filter(|check| parts.iter().all(|part| part.like != check.id));
            parts.extend(aside.map(|check| part(&check.id, Kind::Twist(check.id.as_str().into()))));
        }
        if swarm.bytes {
            parts.extend(self.pace());
        }
        if swarm.endings && !self.random.one_in(3) {
            parts.extend(if self.random.one_in(3) { self.death() } else { self.ending() });
        }
        parts
    }

    fn count(&mut self, is_on: bool, most: usize) -> usize {
        if is_on { self.random.between(1, most) } else { 0 }
    }

    /// One of the checks that may be mixed in this way.
    fn mixed(&mut self, mix: Mix) -> Option<&'a Check> {
        let is_offered = |check: &&Check| {
            let is_wide = !Value::from(check.ask.clone()).to_string().is_ascii();
            check.mix == Some(mix) && self.pantry.offers(&check.id, if is_wide { &["FIELD-3"] } else { &[] })
        };
        let offered = Vec::from_iter(self.catalog.checks.iter().filter(is_offered));
        (!offered.is_empty()).then(|| *self.random.pick(&offered))
    }

    fn text(&mut self) -> Option<Part> {
        let (like, kin, atoms) = match self.random.below(8) {
            0 | 1 => ("HOST-74", &["HOST-8", "HOST-70", "HOST-72", "HOST-75"][..], ASCII_ATOMS.to_vec()),
            2 | 3 => (
                "FIELD-3",
                &["FIELD-4", "HOST-7", "HOST-72"][..],
                [&WIDE_ATOMS[..], &ASCII_ATOMS[..3]].concat(),
            ),
            4 if self.random.one_in(3) && self.pantry.offers("FIELD-1", &["HOST-3"]) => {
                // Around the sizes of pipes and of common buffers.
                let size = (4096 << self.random.below(7)) - self.random.below(400);
                return Some(part("FIELD-1", Kind::Text(json!({ "$repeat": "and more ", "size": size }))));
            }
            _ => {
                return self
                    .mixed(Mix::Text)
                    .map(|check| part(&check.id, Kind::Text(check.ask["reply"].clone())));
            }
        };
        let text = String::from_iter((0..self.random.between(1, 12)).map(|_| *self.random.pick(&atoms)));
        self.pantry.offers(like, kin).then(|| part(like, Kind::Text(format!("({text})").into())))
    }

    fn act(&mut self, earlier: &[Part]) -> Option<Part> {
        let shell = json!({ "shell": "true" });
        let tool_kin = ["HOST-27", "HOST-30", "HOST-32", "HOST-78"];
        let (like, kin, acts) = match self.random.below(6) {
            0 => ("HOST-100", &[][..], vec![json!({ "think": "${aside}" })]),
            5 => (
                "HOST-100",
                &["HOST-27"][..],
                vec![json!({ "say": "Let me think." }), json!({ "think": "${aside}" })],
            ),
            1 => ("HOST-25", &[][..], vec![json!({ "wait": format!("{}ms", self.random.between(1, 30)) })]),
            2 => ("HOST-27", &tool_kin[..], vec![json!({ "say": "Let me look." }), shell]),
            3 if !earlier.iter().any(|part| matches!(part.kind, Kind::Acts(_, Some(_)))) => {
                let check =
                    self.mixed(Mix::Permission).filter(|_| self.pantry.offers("HOST-27", &tool_kin))?;
                return Some(part(&check.id, Kind::Acts(vec![shell], Some(check.id.as_str().into()))));
            }
            _ => ("HOST-27", &tool_kin[..], vec![shell]),
        };
        self.pantry.offers(like, kin).then(|| part(like, Kind::Acts(acts, None)))
    }

    /// A message rule that changes how messages are split or timed.
    fn pace(&mut self) -> Option<Part> {
        let any = json!({ "provider": "$any" });
        let (like, kin, on, action) = match self.random.below(3) {
            0 => ("HOST-3", &["FIELD-3"][..], any, json!({ "split": "random" })),
            1 => ("HOST-4", &["HOST-9"][..], "${text}".into(), "join".into()),
            _ => ("HOST-25", &[][..], any, json!({ "delay": format!("{}ms", self.random.between(1, 8)) })),
        };
        let rule =
            json!({ "on": on, "chance": *self.random.pick(&[0.1, 0.3, 0.6]), "times": 8, "do": action });
        self.pantry
            .offers(like, kin)
            .then(|| part(like, Kind::Twist(json!({ "like": like, "faults": rule }))))
    }

    fn ending(&mut self) -> Option<Part> {
        let check = self.mixed(Mix::Ending)?;
        Some(part(&check.id, Kind::Ending(check.id.as_str().into(), check.ask.get("turn").cloned())))
    }

    /// The provider dies at any of its messages.
    fn death(&mut self) -> Option<Part> {
        let (like, actions) = match self.random.below(3) {
            0 => ("FIELD-6", json!({ "kill": "KILL" })),
            1 => ("HOST-55", json!({ "exit": 0 })),
            _ => (
                "HOST-56",
                json!([{ "truncate": self.random.between(1, 12) }, "forward", { "kill": "KILL" }]),
            ),
        };
        let nth = self
            .random
            .between(1, 2 * MESSAGES_IN_A_TURN)
            .min(self.random.between(1, 2 * MESSAGES_IN_A_TURN));
        let rule = json!({ "on": { "provider": "$any" }, "nth": nth, "do": actions });
        let twist = json!({ "like": like, "faults": rule, "outcome": "reply-or-failure" });
        let kin = ["FIELD-6", "FIELD-8", "FIELD-13", "HOST-53", "HOST-58", "HOST-65", "HOST-66", "HOST-67"];
        (self.pantry.sees_the_end && self.pantry.offers(like, &kin))
            .then(|| part(like, Kind::Ending(twist, None)))
    }
}

fn part(like: &str, kind: Kind) -> Part {
    Part { like: like.to_owned(), kind }
}

#[cfg(test)]
mod tests {
    use sessim_wire::text::{Origin, Source, document};

    use super::*;
    use crate::host::PROTOCOL_NAMES;
    use crate::host::plan::Plan;

    fn full(catalog: &Catalog) -> Pantry {
        let usable = catalog.checks.iter().map(|check| check.id.clone()).collect();
        Pantry { usable, known: Vec::new(), sees_the_end: true }
    }

    #[test]
    fn a_story_is_a_check_that_survives_being_written_to_a_file() {
        for name in PROTOCOL_NAMES {
            let catalog = Catalog::built_in(name);
            for seed in 0..40 {
                let mut written = story(seed, &catalog, &full(&catalog)).written();
                written["id"] = "generated".into();
                let source = Source::new("generated.yaml", &document(&written));
                assert_eq!(source.parse().unwrap(), written);
                let check = catalog.read_check(written, Origin::root(&source)).unwrap();
                assert!(
                    check.mixed_from.iter().all(|id| catalog.find(id).is_some()),
                    "{:?}",
                    check.mixed_from
                );
                let plan = Plan::of(&check, &catalog.protocol, &|id| catalog.find(id));
                plan.unwrap_or_else(|problem| panic!("{name}: {}", problem.render(false)));
            }
        }
    }

    #[test]
    fn what_a_baseline_lists_is_never_drawn() {
        let catalog = Catalog::built_in("codex");
        let draws = |known: &[&[&str]], wanted: &[&str]| {
            let known = known.iter().map(|ids| ids.iter().map(|id| id.to_string()).collect()).collect();
            let pantry = Pantry { known, ..full(&catalog) };
            (0..200).any(|seed| {
                let story = story(seed, &catalog, &pantry);
                wanted.iter().all(|id| story.likes().contains(id))
            })
        };
        assert!(draws(&[], &["HOST-100", "HOST-27"]));
        assert!(!draws(&[&["HOST-100"]], &["HOST-100"]));
        assert!(!draws(&[&["HOST-100", "HOST-27"]], &["HOST-100", "HOST-27"]));
        assert!(draws(&[&["HOST-100", "HOST-27"]], &["HOST-100"]));
    }
}
