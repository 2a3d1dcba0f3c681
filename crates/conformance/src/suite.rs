//! A list of checks on a third-party program, and what can come of each.

use sessim_harness::extend::{Error, Level, Outcome, Verdict};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::Conditions;

/// A check, as reports describe it.
#[derive(Clone, Debug)]
pub struct Case {
    pub id: String,
    pub summary: String,
    pub level: Level,
    /// The section of a specification, the schema or the kind of host that asks for it.
    pub rests_on: String,
    /// What a user suffers when it is broken.
    pub harm: String,
    pub file: String,
    /// Cases with the same name here go to a worker together.
    pub batch: Option<String>,
}

/// What a worker sends back for one case.
#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub outcome: Outcome,
    /// What the first case learnt, for the others.
    pub facts: Value,
    /// The program cannot be judged at all, and the message is the run's one error.
    pub cannot_start: bool,
    /// Earlier cases may be to blame, so this one is to run again on its own.
    pub is_provisional: bool,
}

impl Findings {
    pub fn new(id: &str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::new(id, verdict, message),
            facts: Value::Null,
            cannot_start: false,
            is_provisional: false,
        }
    }
}

pub trait Suite {
    /// The first is the plain exchange. It always runs, and the others only if it passes.
    fn cases(&self) -> Vec<Case>;

    /// Runs in a worker. It may also report the failure of a case outside `batch`; one in `batch`
    /// that it does not report is given to a worker again.
    fn run(&self, batch: &[String], facts: &Value, report: &mut dyn FnMut(Findings));

    /// Whether two copies of the program would want the same port.
    fn fixed_port(&self) -> bool {
        false
    }

    /// Tells a worker which of the suites that one command line may stand for is meant.
    fn variant(&self) -> &'static str {
        ""
    }

    /// The suite to run instead, if `error` says that the program is another version than this one is for.
    fn successor(&self, _error: &Error) -> Option<Result<Box<dyn Suite>, Error>> {
        None
    }

    /// Whether this case can still fail after it has been reported, by what turns up in another.
    fn may_fail_later(&self, _id: &str) -> bool {
        false
    }

    /// Checks of hosts mostly wait, so more of them run at once.
    fn is_of_hosts(&self) -> bool {
        false
    }

    /// The longest that `run` may take between two reports.
    fn patience(&self, conditions: &Conditions) -> Duration {
        10 * conditions.timeout + Duration::from_secs(120)
    }
}
