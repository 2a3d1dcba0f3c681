//! The self-check: two runs of one seed must give one trace.

use super::{Failure, Run, transcript};
use crate::Subject;

/// Where two runs that should be the same first differ.
pub(crate) fn difference(subject: &Subject, first: &Run, second: &Run) -> Option<Failure> {
    if first.digest == second.digest {
        return None;
    }
    let index = first.events.iter().zip(&second.events).take_while(|(a, b)| a == b).count();
    let show =
        |run: &Run| run.events.get(index).map_or_else(|| "the end of the run".to_owned(), transcript::line);
    let cause = |examples: &str| {
        format!(
            "two runs of seed {} differ at event {}, so something draws on randomness that the seed does not control, \
             such as {examples}\nfirst:  {}\nsecond: {}",
            first.seed,
            index + 1,
            show(first),
            show(second)
        )
    };
    // A guest has promised nothing, so it is the shim that has failed.
    Some(match subject.has_guests() {
        true => Failure::blameless(cause("garbage collection, or a real file that changes")),
        false => cause("HashMap order, SystemTime or tokio::select! without `biased;`").into(),
    })
}
