//! Keeps a busy machine from convicting a host. Our own deadlines allow for load, but the host's do not.

use std::time::Duration;

use crate::suite::{Outcome, Verdict};

/// A host that the machine kept waiting for longer may have run into a timeout of its own.
const LOST_TIME_HARMLESS: Duration = Duration::from_secs(1);

pub(super) struct Attempt {
    pub outcome: Outcome,
    /// How long the machine kept the host waiting.
    pub lost: Duration,
}

impl Attempt {
    fn is_doubtful(&self) -> bool {
        self.outcome.verdict != Verdict::Pass && self.lost > LOST_TIME_HARMLESS
    }
}

/// Trouble on a busy machine counts only if it comes again, and a plain turn still works.
pub(super) fn settle(
    mut attempt: impl FnMut() -> Attempt,
    plain_turn_fails: impl FnOnce() -> bool,
) -> Outcome {
    let first = attempt();
    if !first.is_doubtful() {
        return first.outcome;
    }
    let second = attempt();
    let (verdict, message) = if second.outcome.verdict == Verdict::Pass {
        (Verdict::Pass, format!("passed at the second try; on a busy machine, {}", first.outcome.message))
    } else if second.is_doubtful() && plain_turn_fails() {
        let message = &second.outcome.message;
        (Verdict::Inconclusive, format!("the machine is so busy that a plain turn fails too; {message}"))
    } else {
        return second.outcome;
    };
    Outcome { verdict, message, ..second.outcome }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trouble_on_a_busy_machine_is_tried_again() {
        use Verdict::{Fail, Inconclusive, Pass};
        for (tries, plain_turn_fails, expected) in [
            (vec![(Fail, 0)], true, Fail),
            (vec![(Pass, 9)], true, Pass),
            (vec![(Fail, 9), (Pass, 9)], true, Pass),
            (vec![(Fail, 9), (Fail, 0)], true, Fail),
            (vec![(Fail, 9), (Fail, 9)], false, Fail),
            (vec![(Fail, 9), (Fail, 9)], true, Inconclusive),
        ] {
            let mut attempts = tries.iter().map(|&(verdict, lost)| Attempt {
                outcome: Outcome::new("HOST-2", verdict, ""),
                lost: Duration::from_secs(lost),
            });
            assert_eq!(
                settle(|| attempts.next().unwrap(), || plain_turn_fails).verdict,
                expected,
                "{tries:?}"
            );
        }
    }
}
