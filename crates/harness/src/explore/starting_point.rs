//! Scenarios that are variations of written ones.
//!
//! What a scenario expects holds under every schedule, but not under every fault. So some seeds keep all its
//! steps and expectations, and change only the schedule. The others drop the expectations, rearrange the
//! requests and add faults, and there only invariants judge.

use super::finding::{id, run_document};
use super::generate::with_faults;
use crate::Plan;
use crate::scenario::load::Loader;
use crate::scenario::run::Setup;
use crate::scenario::steps::{Step, is_request};
use crate::scenario::{Scenario, Variant};
use serde_json::{Map, Value, json};
use sessim_wire::template::{as_text, parts};
use sessim_world::Rng;
use sessim_world::observe::Op;
use sessim_world::trace::{DRIVER, EventKind};
use sessim_world::units::show_duration;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

/// The pause that replaces a dropped expectation, since that may have been waiting for something.
const PAUSE: &str = "100ms";

/// One variant of a written scenario.
pub struct StartingPoint {
    variant: Arc<Variant>,
    survey: OnceLock<Survey>,
}

/// What a run on the fixed schedule shows.
#[derive(Default)]
struct Survey {
    /// For each rule with `each`, how many points it has.
    points: Vec<usize>,
    /// The kinds of operation that the main program performs.
    operations: BTreeSet<&'static str>,
    /// The executables that it starts.
    children: BTreeSet<String>,
}

impl StartingPoint {
    pub fn all_of(scenarios: &[Scenario]) -> Arc<[Self]> {
        let variants = scenarios.iter().flat_map(|scenario| &scenario.variants);
        variants.map(|variant| Self { variant: variant.clone(), survey: OnceLock::new() }).collect()
    }

    /// A scenario that needs no other file.
    fn document(&self, seed: u64, steps: Vec<Value>, best_effort: bool) -> Value {
        let mut document = json!({ "format": 1, "id": id(seed), "seed": seed });
        self.variant.pid_pool.into_iter().for_each(|pool| document["pid-pool"] = pool.into());
        self.variant.calm.into_iter().for_each(|calm| document["calm"] = show_duration(calm).into());
        if best_effort {
            document["best-effort"] = true.into();
        }
        document["steps"] = steps.into();
        document
    }

    fn survey(&self, setup: &Setup) -> &Survey {
        self.survey.get_or_init(|| {
            let document =
                self.document(0, self.variant.steps.iter().map(written).collect(), self.variant.best_effort);
            let Ok(run) = run_document(setup, document) else { return Survey::default() };
            let mut survey = Survey { points: run.points, ..Survey::default() };
            for event in run.events.iter().filter(|event| event.process.name != DRIVER) {
                if event.process.name == setup.subject.main {
                    survey
                        .operations
                        .extend(Op::ALL.iter().map(|op| op.name()).find(|op| *op == event.kind.name()));
                }
                if let EventKind::Spawn { child, .. } = &event.kind {
                    survey.children.extend(setup.subject.find_program(&child.name).map(|it| it.name.clone()));
                }
            }
            survey
        })
    }

    pub(super) fn vary(&self, setup: &Setup, seed: u64) -> Value {
        let (mut plan, survey) = (Plan::new(seed, "variation"), self.survey(setup));
        let mut steps = Vec::from_iter(self.variant.steps.iter().map(written));
        choose_point(&mut steps, &survey.points, plan.rng());
        let rescheduled = self.document(seed, steps.clone(), self.variant.best_effort);
        if plan.rng().one_in(2) {
            return rescheduled;
        }
        for operation in &survey.operations {
            // A subject with workloads says for itself which errors its invariants allow for.
            let may_fail = setup.subject.workloads.is_empty()
                && (operation.starts_with("file-") || *operation == "rename");
            let errors = if may_fail { &["EIO"][..] } else { &[] };
            for side in ["before", "after"] {
                let site = json!({ "by": setup.subject.main, side: operation });
                plan.fault_site(
                    site,
                    errors.iter().filter(|_| side == "before").map(|it| json!({ "error": it })),
                );
            }
        }
        survey.children.iter().for_each(|child| plan.victim(child));

        let scene = self.variant.steps.iter().take_while(|step| step.muted).count();
        let asked =
            BTreeSet::from_iter(self.variant.steps.iter().filter(|it| is_request(it)).map(|it| &*it.name));
        let story = without_expectations(&steps.split_off(scene));
        let rearranged = rearrange(story.clone(), &asked, &mut plan);
        let disturbed = [rearranged, story].into_iter().map(|story| {
            let groups = story.into_iter().map(|step| vec![step]).collect();
            let story = with_faults(groups, &mut plan, &setup.subject.main).concat();
            self.document(seed, [steps.clone(), story, vec!["settle".into()]].concat(), true)
        });
        // A step may depend on one that was dropped, so the result has to load.
        let loads = |document: &Value| Loader::new(&setup.subject).value("", document.clone()).is_ok();
        disturbed.into_iter().find(loads).unwrap_or(rescheduled)
    }
}

/// A step as a file would have it.
fn written(step: &Step) -> Value {
    let mut args = step.args.clone();
    if !step.body.is_empty() {
        args.insert("steps".into(), step.body.iter().map(written).collect());
    }
    let args = match step.kind.short_field().filter(|_| step.is_short) {
        Some(field) => args.shift_remove(field.name).unwrap_or_default(),
        None if args.is_empty() && step.outcome.is_empty() => return step.name.as_str().into(),
        None => args.into(),
    };
    Map::from_iter([(step.name.clone(), args)].into_iter().chain(step.outcome.clone())).into()
}

/// Has a rule that sweeps act at one of its points, if it is the only such rule.
fn choose_point(steps: &mut [Value], points: &[usize], rng: &mut Rng) {
    let [count @ (1..)] = *points else { return };
    for pointer in ["/fault/nth", "/fault/do/split", "/hold/nth"] {
        let swept = steps.iter_mut().filter_map(|step| step.pointer_mut(pointer)).filter(|it| **it == "each");
        swept.for_each(|each| *each = rng.between(1, count).into());
    }
}

/// The steps that act, for a best-effort scenario. Those that need a value that was saved go too.
pub(super) fn without_expectations(steps: &[Value]) -> Vec<Value> {
    let saved =
        Vec::from_iter(steps.iter().flat_map(parts).filter_map(|part| part.get("$save")).map(as_text));
    let needs_saved = |text: &str| {
        saved.iter().any(|name| text.starts_with(&format!("${name}")) || text.contains(&format!("${{{name}")))
    };
    let acting = |step: &Value| {
        let Some((name, args)) = step.as_object().and_then(|keys| keys.iter().next()) else {
            return Some(step.clone());
        };
        match name.as_str() {
            "expect" | "never" => Some(json!({ "wait": PAUSE })),
            _ if parts(args).filter_map(Value::as_str).any(needs_saved) => None,
            "repeat" => {
                let mut args = args.as_object()?.clone();
                args.shift_remove("until");
                args["steps"] = without_expectations(args["steps"].as_array()?).into();
                Some(json!({ "repeat": args }))
            }
            _ => Some(json!({ name: args })),
        }
    };
    let mut kept = Vec::from_iter(steps.iter().filter_map(acting));
    kept.dedup_by(|one, other| one == other && one["wait"] == PAUSE);
    kept
}

/// Drops, repeats, moves and overlaps some of the steps that have one of the names in `asked`.
fn rearrange(mut steps: Vec<Value>, asked: &BTreeSet<&str>, plan: &mut Plan) -> Vec<Value> {
    for _ in 0..plan.rng().below(4) {
        let name_of = |step: &Value| asked.iter().copied().find(|name| step[name].is_object());
        let requests =
            Vec::from_iter(steps.iter().enumerate().filter_map(|(at, step)| Some((at, name_of(step)?))));
        if requests.is_empty() {
            break;
        }
        let (actor, rng) = (plan.name(), plan.rng());
        let (&(at, name), &(other, _)) = (rng.pick(&requests), rng.pick(&requests));
        let mut overlapping = steps[at].clone();
        overlapping[name]["as"] = actor.into();
        match rng.below(4) {
            0 => drop(steps.remove(at)),
            1 => steps.swap(at, other),
            2 if steps[at][name].get("as").is_none() => steps[at] = overlapping,
            _ => steps.insert(at.max(other), overlapping),
        }
    }
    steps
}
