//! The self-check: two runs of one seed must give one trace.

use super::{Run, transcript};

/// Where two runs that should be the same first differ.
pub(crate) fn difference(first: &Run, second: &Run) -> Option<String> {
    if first.digest == second.digest {
        return None;
    }
    let index = first.events.iter().zip(&second.events).take_while(|(a, b)| a == b).count();
    let show =
        |run: &Run| run.events.get(index).map_or_else(|| "the end of the run".to_owned(), transcript::line);
    Some(format!(
        "two runs of seed {} differ at event {}, so something draws on randomness that the seed does not control, \
         such as HashMap order, SystemTime or tokio::select! without `biased;`\nfirst:  {}\nsecond: {}",
        first.seed,
        index + 1,
        show(first),
        show(second)
    ))
}
