//! Keeps a busy machine from convicting a host. Our own deadlines allow for load, but the host's do not.

use crate::suite::Findings;
use sessim_harness::extend::Verdict;
use std::time::Duration;

/// A host that the machine kept waiting for longer may have run into a timeout of its own.
const LOST_TIME_HARMLESS: Duration = Duration::from_secs(1);

pub(super) struct Attempt {
    pub findings: Findings,
    /// How long the machine kept the host waiting.
    pub lost: Duration,
}

impl Attempt {
    fn is_doubtful(&self) -> bool {
        self.findings.outcome.verdict != Verdict::Pass && self.lost > LOST_TIME_HARMLESS
    }
}

/// Trouble on a busy machine counts only if it comes again, and a plain turn still works.
pub(super) fn settle(
    mut attempt: impl FnMut() -> Attempt,
    plain_turn_fails: impl FnOnce() -> bool,
) -> Findings {
    let first = attempt();
    if !first.is_doubtful() {
        return first.findings;
    }
    let mut second = attempt();
    let (verdict, message) = if second.findings.outcome.verdict == Verdict::Pass {
        (
            Verdict::Pass,
            format!("passed at the second try; on a busy machine, {}", first.findings.outcome.message),
        )
    } else if second.is_doubtful() && plain_turn_fails() {
        let message = &second.findings.outcome.message;
        (Verdict::Inconclusive, format!("the machine is so busy that a plain turn fails too; {message}"))
    } else {
        return second.findings;
    };
    (second.findings.outcome.verdict, second.findings.outcome.message) = (verdict, message);
    second.findings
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
                findings: Findings::new("HOST-2", verdict, ""),
                lost: Duration::from_secs(lost),
            });
            assert_eq!(
                settle(|| attempts.next().unwrap(), || plain_turn_fails).outcome.verdict,
                expected,
                "{tries:?}"
            );
        }
    }
}
