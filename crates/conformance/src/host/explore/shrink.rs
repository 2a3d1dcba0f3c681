//! The stories that are one cut smaller than a given one.

use super::story::{Kind, Shape, Story};

/// A part's scene, turn and place.
type Place = (usize, usize, usize);

fn keeping(story: &Story, is_kept: impl Fn(Place) -> bool) -> Story {
    let mut story = story.clone();
    for (scene_at, scene) in story.scenes.iter_mut().enumerate() {
        for (turn_at, turn) in scene.turns.iter_mut().enumerate() {
            let mut places = (0..).map(|at| (scene_at, turn_at, at));
            turn.parts.retain(|_| places.next().is_some_and(&is_kept));
        }
    }
    story
}

pub(super) fn changed(story: &Story, change: impl FnOnce(&mut Story)) -> Story {
    let mut story = story.clone();
    change(&mut story);
    story
}

/// The largest cuts come first, since a run on real processes is slow.
pub(super) fn smaller(story: &Story) -> Vec<Story> {
    let (mut smaller, mut places) = (Vec::new(), Vec::new());
    for (scene_at, scene) in story.scenes.iter().enumerate() {
        for (turn_at, turn) in scene.turns.iter().enumerate() {
            places.extend((0..turn.parts.len()).map(|at| (scene_at, turn_at, at)));
        }
    }
    let scenes = 0..story.scenes.len();
    if scenes.len() > 1 {
        smaller.extend(scenes.clone().map(|at| Story { scenes: vec![story.scenes[at].clone()], ..*story }));
    }
    if !places.is_empty() {
        smaller.push(keeping(story, |_| false));
    }
    if places.len() > 2 {
        smaller.extend(places.iter().rev().map(|only| keeping(story, |place| place == *only)));
    }
    if scenes.len() > 2 {
        smaller.extend(scenes.clone().rev().map(|at| changed(story, |story| drop(story.scenes.remove(at)))));
    }
    for at in scenes.filter(|at| story.scenes[*at].shape != Shape::Plain) {
        smaller.extend(story.scenes[at].turns.iter().map(|turn| {
            changed(story, |story| {
                (story.scenes[at].shape, story.scenes[at].turns) = (Shape::Plain, vec![turn.clone()])
            })
        }));
    }
    if places.len() > 1 {
        smaller.extend(places.iter().map(|gone| keeping(story, |place| place != *gone)));
    }
    for (scene, turn, at) in places {
        let Kind::Text(text) = &story.scenes[scene].turns[turn].parts[at].kind else { continue };
        // A word such as `${answer}` cannot be halved.
        let characters =
            Vec::from_iter(text.as_str().filter(|text| !text.contains("${")).unwrap_or_default().chars());
        let (start, end) = characters.split_at(characters.len() / 2);
        smaller.extend([start, end].into_iter().filter(|_| !start.is_empty()).map(|half| {
            changed(story, |story| {
                story.scenes[scene].turns[turn].parts[at].kind = Kind::Text(String::from_iter(half).into())
            })
        }));
    }
    smaller
}
