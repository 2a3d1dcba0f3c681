//! One scenario over all its variants, points, orders and seeds.

use super::outcome::{Outcome, Trace};
use super::pool::{Lost, Pulse};
use super::run::{self, Miss, Pin, Run, Setup, Target, Verdict, determinism, transcript};
use super::snapshot::Snapshots;
use super::{Scenario, Variant};
use sessim_world::sim::FIXED_SEED;
use std::fmt::Write;
use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;
use std::time::Instant;

/// The most runs that the sweeps of one scenario may take under one seed.
const SWEEP_RUNS_MAX: usize = 50_000;
/// How many variants of a sweep over values a snapshot shows.
const VARIANTS_TRANSCRIBED: usize = 4;

/// How scenarios are to be run.
#[derive(Clone)]
pub(crate) struct Judge {
    pub setup: Setup,
    /// `None` is each scenario's own seed.
    pub seeds: Option<RangeInclusive<u64>>,
    /// Runs only the variant with this label.
    pub variant: Option<String>,
    pub snapshots: Snapshots,
    pub keep_traces: bool,
    /// Runs the first variant twice, to catch randomness that the seed does not control.
    pub recheck: bool,
}

fn label(variant: &Variant, pin: &Pin) -> String {
    let point =
        pin.point.map(
            |(slot, nth)| {
                if slot == 0 { format!("point={nth}") } else { format!("point={}.{nth}", slot + 1) }
            },
        );
    let order = (!pin.order.is_empty()).then(|| format!("order={}", pin.order.join(".")));
    let parts: Vec<String> = [Some(variant.label.clone()), point, order]
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .collect();
    parts.join(",")
}

/// The pin that `wanted` adds to this variant's label; `None` if it is another variant's.
fn pin_in(wanted: &str, variant: &Variant) -> Option<Pin> {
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
fn further_pins(pin: &Pin, run: &Run) -> Vec<Pin> {
    let mut pins = Vec::new();
    if *pin == Pin::default() {
        let points =
            run.points.iter().enumerate().flat_map(|(slot, count)| (1..=*count).map(move |nth| (slot, nth)));
        pins.extend(
            points.take(SWEEP_RUNS_MAX + 1).map(|point| Pin { point: Some(point), order: Vec::new() }),
        );
    }
    for (depth, choice) in run.choices.iter().enumerate().skip(pin.order.len()) {
        let taken = run.choices[..depth].iter().map(|earlier| &earlier[0]);
        pins.extend(
            choice[1..].iter().map(|other| Pin {
                point: pin.point,
                order: taken.clone().chain([other]).cloned().collect(),
            }),
        );
    }
    pins
}

/// What has been gathered over a scenario's runs.
struct Tally {
    outcome: Outcome,
    digests: Vec<u8>,
    transcript: Option<String>,
}

impl Judge {
    pub fn has_variant(&self, scenario: &Scenario) -> bool {
        self.variant
            .as_ref()
            .is_none_or(|wanted| scenario.variants.iter().any(|variant| pin_in(wanted, variant).is_some()))
    }

    pub fn judge(&self, scenario: &Scenario, pulse: &Pulse) -> Outcome {
        let started = Instant::now();
        let own_seed = scenario.seed.unwrap_or(FIXED_SEED);
        let seeds = self.seeds.clone().unwrap_or(own_seed..=own_seed);
        let is_plain = self.seeds.is_none()
            && self.variant.is_none()
            && self.setup.defects.is_empty()
            && matches!(self.setup.target, Target::Sim);
        let outcome = Outcome { seed: Some(*seeds.start()), ..self.blank(scenario) };
        let mut tally = Tally {
            outcome,
            digests: Vec::new(),
            transcript: (is_plain && self.snapshots.wants(&scenario.source)).then(String::new),
        };
        match self.reason_to_skip(scenario) {
            Some(reason) => (tally.outcome.verdict, tally.outcome.message) = (Verdict::Skip, reason),
            None if seeds
                .into_iter()
                .try_for_each(|seed| self.sweep(scenario, seed, pulse, &mut tally))
                .is_break() => {}
            None => {
                let digest = <[u8; 8]>::try_from(&tally.digests[..])
                    .map_or_else(|_| xxhash_rust::xxh3::xxh3_64(&tally.digests), u64::from_be_bytes);
                tally.outcome.digest = Some(format!("{digest:016x}"));
                if let Some(transcript) = &tally.transcript {
                    self.snapshots.check(&scenario.source, transcript, &mut tally.outcome);
                }
            }
        }
        Outcome { wall_ms: started.elapsed().as_micros() as f64 / 1000.0, ..tally.outcome }
    }

    /// The outcome of a scenario whose thread never came back.
    pub fn lost(&self, scenario: &Scenario, lost: Lost) -> Outcome {
        let variant = Some(lost.position.variant).filter(|variant| !variant.is_empty());
        Outcome {
            verdict: Verdict::Fail,
            message: lost.cause,
            seed: Some(lost.position.seed),
            variant,
            runs: 1,
            ..self.blank(scenario)
        }
    }

    fn blank(&self, scenario: &Scenario) -> Outcome {
        Outcome {
            file: Some(scenario.source.path.clone()),
            summary: scenario.summary.clone(),
            ..Outcome::new(&scenario.id, Verdict::Pass, "")
        }
    }

    fn reason_to_skip(&self, scenario: &Scenario) -> Option<String> {
        let Target::Os { .. } = self.setup.target else { return None };
        let reason = |variant: &Arc<Variant>| {
            let pids = variant.pid_pool.map(|_| "`pid-pool` chooses pids".to_owned());
            pids.or_else(|| variant.steps.iter().find_map(|step| step.needs_simulator()))
        };
        Some(format!("only the simulator can run it: {}", scenario.variants.iter().find_map(reason)?))
    }

    /// Runs all variants under one seed, and breaks at the first that does not pass.
    fn sweep(&self, scenario: &Scenario, seed: u64, pulse: &Pulse, tally: &mut Tally) -> ControlFlow<()> {
        let mut runs = 0;
        for (position, variant) in scenario.variants.iter().enumerate() {
            let first = self.variant.as_ref().map_or(Some(Pin::default()), |wanted| pin_in(wanted, variant));
            let mut pending = Vec::from_iter(first);
            while let Some(pin) = pending.pop() {
                pulse.beat(seed, &label(variant, &pin));
                let mut run = run::run(&self.setup, variant, seed, &pin);
                if self.recheck && runs == 0 && matches!(self.setup.target, Target::Sim) {
                    let difference =
                        determinism::difference(&run, &run::run(&self.setup, variant, seed, &pin));
                    run.miss = difference.map(Miss::from).or(run.miss);
                }
                if self.variant.is_none() {
                    pending.extend(further_pins(&pin, &run).into_iter().rev());
                }
                if let Some(transcript) = tally
                    .transcript
                    .as_mut()
                    .filter(|_| pin == Pin::default() && position < VARIANTS_TRANSCRIBED)
                {
                    if !variant.label.is_empty() {
                        let _ = writeln!(transcript, "== {}", variant.label);
                    }
                    transcript.push_str(&transcript::transcript(
                        variant,
                        &run.events,
                        &self.setup.subject.main,
                    ));
                }
                runs += 1;
                self.count(variant, &pin, run, tally)?;
                if runs + pending.len() > SWEEP_RUNS_MAX {
                    tally.outcome.verdict = Verdict::Fail;
                    tally.outcome.message =
                        format!("the sweep needs more than the limit of {SWEEP_RUNS_MAX} runs; narrow it");
                    return ControlFlow::Break(());
                }
            }
        }
        if runs > 1 {
            tally.outcome.points.get_or_insert(runs);
        }
        ControlFlow::Continue(())
    }

    fn count(&self, variant: &Variant, pin: &Pin, run: Run, tally: &mut Tally) -> ControlFlow<()> {
        let outcome = &mut tally.outcome;
        outcome.runs += 1;
        outcome.simulated_ms += run.elapsed().as_millis() as u64;
        outcome.unchecked.clone_from(&run.unchecked);
        tally.digests.extend(run.digest.to_be_bytes());
        let passed = run.passed();
        if !passed {
            outcome.fail_with(&run, &self.setup.subject);
            let order = run.choices.iter().map(|choice| choice[0].clone()).collect();
            outcome.variant =
                Some(label(variant, &Pin { point: pin.point, order })).filter(|label| !label.is_empty());
        }
        if self.keep_traces && (!passed || outcome.trace.is_none()) {
            outcome.trace = Some(Trace::of(run, variant, &self.setup.subject));
        }
        if passed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
