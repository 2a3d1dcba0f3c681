//! Naming one run of a sweep, and finding the others.

use super::Run;

/// The most runs that the sweeps of one scenario may take under one seed.
pub const SWEEP_RUNS_MAX: usize = 50_000;

/// Which run of a sweep over points or orders this is. The default is the clean run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SweepBranch {
    /// Which of the scenario's `each` rules acts, from 0, and at which of its points, from 1.
    pub point: Option<(usize, usize)>,
    /// The first choices of `interleave`. Later ones take the first actor that is ready.
    pub turns: Vec<String>,
}

impl SweepBranch {
    pub fn label(&self, variant: &str) -> String {
        let point = self.point.map(|(slot, nth)| {
            if slot == 0 { format!("point={nth}") } else { format!("point={}.{nth}", slot + 1) }
        });
        let order = (!self.turns.is_empty()).then(|| format!("order={}", self.turns.join(".")));
        let parts: Vec<String> = [Some(variant.to_owned()), point, order]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty())
            .collect();
        parts.join(",")
    }

    /// The branch that `wanted` adds to this variant's label; `None` if it is another variant's.
    pub fn parse(wanted: &str, variant: &str) -> Option<Self> {
        let rest = wanted
            .strip_prefix(variant)
            .filter(|rest| variant.is_empty() || rest.is_empty() || rest.starts_with(','))?;
        let mut branch = SweepBranch::default();
        for part in rest.split(',').filter(|part| !part.is_empty()) {
            match part.split_once('=')? {
                ("order", order) => branch.turns = order.split('.').map(str::to_owned).collect(),
                ("point", point) => {
                    let (slot, nth) = point.split_once('.').unwrap_or(("1", point));
                    branch.point = Some((slot.parse::<usize>().ok()?.checked_sub(1)?, nth.parse().ok()?));
                }
                _ => return None,
            }
        }
        Some(branch)
    }

    /// Whether this run only counted the points of a sweep, and put its fault at none of them.
    pub fn is_clean(&self, run: &Run) -> bool {
        self.point.is_none() && !run.points.is_empty()
    }

    /// The runs still to make after `run`: one for each of its points, and each other choice of `interleave`.
    pub fn further(&self, run: &Run) -> Vec<Self> {
        let mut branches = Vec::new();
        if *self == SweepBranch::default() {
            let points = run
                .points
                .iter()
                .enumerate()
                .flat_map(|(slot, count)| (1..=*count).map(move |nth| (slot, nth)));
            branches.extend(
                points
                    .take(SWEEP_RUNS_MAX + 1)
                    .map(|point| SweepBranch { point: Some(point), turns: Vec::new() }),
            );
        }
        for (depth, choice) in run.choices.iter().enumerate().skip(self.turns.len()) {
            let taken = run.choices[..depth].iter().map(|earlier| &earlier[0]);
            branches.extend(choice[1..].iter().map(|other| SweepBranch {
                point: self.point,
                turns: taken.clone().chain([other]).cloned().collect(),
            }));
        }
        branches
    }
}
