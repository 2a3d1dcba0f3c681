//! Whether each sweep of a scenario has had anything to vary, in one run or in any of several.

use super::Failure;
use std::collections::BTreeMap;

/// One of a scenario's sweeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sweep {
    /// The `each` rule at this place among them.
    Points(usize),
    Orders,
}

#[derive(Default)]
pub struct Coverage {
    /// Each sweep that was armed, with the failure to report while it has covered nothing.
    pub(super) sweeps: BTreeMap<Sweep, Option<Failure>>,
    /// The run's point never came. Another order may have fewer points, so that is no failure of a sweep.
    pub missed_point: Option<Failure>,
    /// The operation at which this run's swept rule acted.
    pub point: Option<String>,
}

impl Coverage {
    pub fn add(&mut self, run: Self) {
        for (sweep, gap) in run.sweeps {
            if gap.is_none() || !self.sweeps.contains_key(&sweep) {
                self.sweeps.insert(sweep, gap);
            }
        }
    }

    /// The first sweep that no run has covered.
    pub fn gap(self) -> Option<Failure> {
        self.sweeps.into_values().flatten().next()
    }
}
