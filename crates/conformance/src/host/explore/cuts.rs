//! The ways to cut down a story from a log. It may be long, so each cut is made only when it is to be tried.

use std::ops::Range;

use serde_json::{Value, json};

use super::story::{Shape, Story};
use crate::host::imported::Recorded;

pub(super) type Cut = Box<dyn Fn(&mut Story)>;

/// A list is cut into at most this many pieces.
const PIECES_MAX: usize = 32;
/// With more turns than this, their acts are left alone. The same goes for acts and their texts.
const FEW: usize = 16;
/// A shorter text is easier to read than its halves.
const SHORT: usize = 24;
/// A longer text may matter only for its size.
const LONG: usize = 1024;

/// Halves, then quarters, and so on.
fn pieces(length: usize) -> Vec<Range<usize>> {
    let counts = std::iter::successors(Some(2), |count| Some(count * 2))
        .take_while(|count| *count <= PIECES_MAX && count / 2 < length);
    let cut = |count: usize| (0..count).map(move |at| at * length / count..(at + 1) * length / count);
    let mut pieces = Vec::new();
    for piece in counts.flat_map(cut) {
        pieces.extend((!piece.is_empty() && !pieces.contains(&piece)).then_some(piece));
    }
    pieces
}

fn halves(text: &str) -> Vec<String> {
    let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
    if text.len() > SHORT { vec![start.to_owned(), end.to_owned()] } else { Vec::new() }
}

/// `message` is the judge's, which names the prompt that it blames. The largest cuts come first.
pub(super) fn of(story: &Story, message: &str) -> Vec<Cut> {
    let (mut cuts, length) = (Vec::<Cut>::new(), story.scenes.len());
    let blamed =
        message.split_once("for prompt ").and_then(|(_, rest)| rest.split(',').next()?.parse::<usize>().ok());
    if let Some(end) = blamed.filter(|end| (1..=length).contains(end)) {
        let mut starts = vec![end - 1, end.saturating_sub(2), 0];
        starts.dedup();
        for start in starts.into_iter().filter(|start| end - start < length) {
            cuts.push(Box::new(move |story| story.scenes = story.scenes.drain(start..end).collect()));
        }
    }
    for piece in pieces(length) {
        cuts.push(Box::new(move |story| drop(story.scenes.drain(piece.clone()))));
    }
    let few_scenes = story.scenes.iter().enumerate().filter(|_| length <= FEW);
    for (at, scene) in few_scenes.clone() {
        if scene.shape != Shape::Plain {
            cuts.push(Box::new(move |story| story.scenes[at].shape = Shape::Plain));
        }
        for part in 0..scene.turns[0].parts.len() {
            cuts.push(Box::new(move |story| drop(story.scenes[at].turns[0].parts.remove(part))));
        }
    }
    for (at, recorded) in few_scenes.filter_map(|(at, scene)| Some((at, scene.turns[0].recorded.as_ref()?))) {
        for cut in of_turn(recorded, length == 1) {
            cuts.push(Box::new(move |story| story.scenes[at].turns[0].recorded.iter_mut().for_each(&cut)));
        }
    }
    cuts
}

type TurnCut = Box<dyn Fn(&mut Recorded)>;

fn of_turn(turn: &Recorded, is_alone: bool) -> Vec<TurnCut> {
    let mut cuts = Vec::<TurnCut>::new();
    if is_alone && turn.session.is_some() {
        cuts.push(Box::new(|turn| turn.session = None));
    }
    if turn.prompt.is_some() {
        cuts.push(Box::new(|turn| turn.prompt = None));
    }
    for piece in pieces(turn.acts.len()) {
        cuts.push(Box::new(move |turn| drop(turn.acts.drain(piece.clone()))));
    }
    for (at, act) in turn.acts.iter().enumerate().filter(|_| turn.acts.len() <= FEW) {
        for smaller in smaller_acts(act) {
            cuts.push(Box::new(move |turn| turn.acts[at] = smaller.clone()));
        }
    }
    for half in halves(turn.prompt.as_deref().unwrap_or_default()) {
        cuts.push(Box::new(move |turn| turn.prompt = Some(half.clone())));
    }
    cuts
}

fn smaller_acts(act: &Value) -> Vec<Value> {
    let changed = |change: &dyn Fn(&mut Value)| {
        let mut act = act.clone();
        change(&mut act);
        act
    };
    let mut smaller = Vec::new();
    if act.get("say").is_some_and(|said| said != "${answer}") {
        smaller.push(json!({ "say": "${answer}" }));
    }
    for (kind, keys) in
        [("tool", &["during", "shown", "input", "output", "asks", "failed"][..]), ("end", &["shown"])]
    {
        for key in keys.iter().filter(|key| act[kind].get(**key).is_some()) {
            smaller.push(changed(&|act| {
                act[kind].as_object_mut().into_iter().for_each(|keys| drop(keys.shift_remove(*key)))
            }));
        }
    }
    for piece in pieces(act["tool"]["during"].as_array().map_or(0, Vec::len)) {
        smaller.push(changed(&|act| {
            act["tool"]["during"]
                .as_array_mut()
                .into_iter()
                .for_each(|during| drop(during.drain(piece.clone())))
        }));
    }
    for pointer in ["/say", "/think", "/tool/output"] {
        let filler = |size: u64| json!({ "$repeat": "and more ", "size": size });
        let texts = match act.pointer(pointer) {
            Some(Value::String(text)) => {
                let halves = halves(text).into_iter().map(Value::from);
                (text.len() > LONG).then(|| filler(text.len() as u64)).into_iter().chain(halves).collect()
            }
            Some(made) => Vec::from_iter(
                made["size"].as_u64().filter(|size| *size > LONG as u64).map(|size| filler(size / 2)),
            ),
            None => Vec::new(),
        };
        smaller.extend(texts.iter().map(|text| {
            changed(&|act| act.pointer_mut(pointer).into_iter().for_each(|place| *place = text.clone()))
        }));
    }
    smaller
}
