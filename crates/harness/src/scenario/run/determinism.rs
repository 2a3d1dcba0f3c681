//! The self-check: two runs of one seed must give one trace.

use super::{Failure, Run, transcript};
use crate::Subject;
use crate::scenario::event_pattern;
use sessim_world::trace::Event;

/// Where two runs that should be the same first differ.
pub(crate) fn difference(subject: &Subject, first: &Run, second: &Run) -> Option<Failure> {
    if first.digest == second.digest {
        return None;
    }
    let index = first.events.iter().zip(&second.events).take_while(|(a, b)| a == b).count();
    let show =
        |run: &Run| run.events.get(index).map_or_else(|| "the end of the run".to_owned(), transcript::line);
    let cause = |source: &str| {
        format!(
            "two runs of seed {} differ at event {}, so something draws on randomness that the seed does not control\n\
             first:  {}\nsecond: {}\nlikely source: {source}",
            first.seed,
            index + 1,
            show(first),
            show(second)
        )
    };
    // A guest was not written to be deterministic, so a difference is the shim's failure and not the program's.
    Some(match subject.has_guests() {
        true => Failure::blameless(cause("garbage collection, or a real file that changes")),
        false => {
            cause(likely_source(&in_full(first.events.get(index)), &in_full(second.events.get(index)))).into()
        }
    })
}

fn in_full(event: Option<&Event>) -> String {
    event.map(|event| format!("{} {}", event.kind.name(), event_pattern::fields(event))).unwrap_or_default()
}

/// Guesses the source of the nondeterminism from how two events differ.
fn likely_source(one: &str, other: &str) -> &'static str {
    let [mut one, mut other] =
        [one, other].map(|text| Vec::from_iter(text.split(|c: char| !c.is_alphanumeric())));
    let first = one.iter().zip(&other).position(|(a, b)| a != b).unwrap_or(0);
    let (word, its_twin, has_one_shape) = (one[first], other[first], one.len() == other.len() && first > 0);
    let is_a_time = |at: usize| {
        is_recent(one[at]) || one[at].contains('T') && one[at].len() == 5 && is_number(&one[at][..2])
    };
    let follows_a_time = (first.saturating_sub(3)..=first).any(|at| one[at].is_ascii() && is_a_time(at));
    let is_id = |word: &str| word.len() >= 8 && word.contains(|c: char| c.is_ascii_digit());
    let step = word.parse::<u64>().ok().zip(its_twin.parse::<u64>().ok()).map(|(a, b)| a.abs_diff(b));
    one.sort_unstable();
    other.sort_unstable();
    match () {
        () if has_one_shape && one == other => "the order of a hash map that is seeded once for the process",
        () if has_one_shape && follows_a_time => {
            "the real clock, such as SystemTime::now; use World::unix_ms"
        }
        () if has_one_shape && step.is_some_and(|step| step < 1000) => {
            "a counter in a static, which outlives a run, or the real clock, such as Instant::now"
        }
        () if has_one_shape && is_id(word) && is_id(its_twin) => {
            "a random id that is not from getrandom 0.3 or later on Linux, as those of rand 0.8 and fastrand \
             are not; use World::random or World::uuid"
        }
        () => "tokio::select! without `biased;` (use sessim_world::select!), a thread, or state in a static",
    }
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is about now, as seconds or a finer unit since 1970.
fn is_recent(word: &str) -> bool {
    let seconds = word.get(..10).and_then(|seconds| seconds.parse::<u64>().ok()).filter(|_| is_number(word));
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    seconds.is_some_and(|seconds| seconds.abs_diff(now) < 24 * 3600)
}
