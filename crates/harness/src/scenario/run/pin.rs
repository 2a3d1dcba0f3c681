//! Naming one run of a sweep, and finding the others.

use super::Run;
use crate::scenario::Variant;

/// The most runs that the sweeps of one scenario may take under one seed.
pub const SWEEP_RUNS_MAX: usize = 50_000;

/// Which run of a sweep over points or orders this is. The default is the clean run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pin {
    /// Which of the scenario's `each` rules acts, from 0, and at which of its points, from 1.
    pub point: Option<(usize, usize)>,
    /// The first choices of `interleave`. Later ones take the first actor that is ready.
    pub order: Vec<String>,
}

impl Pin {
    pub fn label(&self, variant: &Variant) -> String {
        let point = self.point.map(|(slot, nth)| {
            if slot == 0 { format!("point={nth}") } else { format!("point={}.{nth}", slot + 1) }
        });
        let order = (!self.order.is_empty()).then(|| format!("order={}", self.order.join(".")));
        let parts: Vec<String> = [Some(variant.label.clone()), point, order]
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty())
            .collect();
        parts.join(",")
    }

    /// The pin that `wanted` adds to this variant's label; `None` if it is another variant's.
    pub fn parse(wanted: &str, variant: &Variant) -> Option<Self> {
        let rest = wanted
            .strip_prefix(&variant.label)
            .filter(|rest| variant.label.is_empty() || rest.is_empty() || rest.starts_with(','))?;
        let mut pin = Pin::default();
        for part in rest.split(',').filter(|part| !part.is_empty()) {
            match part.split_once('=')? {
                ("order", order) => pin.order = order.split('.').map(str::to_owned).collect(),
                ("point", point) => {
                    let (slot, nth) = point.split_once('.').unwrap_or(("1", point));
                    pin.point = Some((slot.parse::<usize>().ok()?.checked_sub(1)?, nth.parse().ok()?));
                }
                _ => return None,
            }
        }
        Some(pin)
    }

    /// The runs that `run` shows to be possible and that no other run leads to.
    pub fn further(&self, run: &Run) -> Vec<Self> {
        let mut pins = Vec::new();
        if *self == Pin::default() {
            let points = run
                .points
                .iter()
                .enumerate()
                .flat_map(|(slot, count)| (1..=*count).map(move |nth| (slot, nth)));
            pins.extend(
                points.take(SWEEP_RUNS_MAX + 1).map(|point| Pin { point: Some(point), order: Vec::new() }),
            );
        }
        for (depth, choice) in run.choices.iter().enumerate().skip(self.order.len()) {
            let taken = run.choices[..depth].iter().map(|earlier| &earlier[0]);
            pins.extend(choice[1..].iter().map(|other| Pin {
                point: self.point,
                order: taken.clone().chain([other]).cloned().collect(),
            }));
        }
        pins
    }
}
