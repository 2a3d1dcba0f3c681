use super::stock::Stock;
use serde_json::Value;
use sessim_world::Rng;
use std::sync::Arc;

/// One workload's part of a generated scenario, written in the steps of scenario files.
///
/// The explorer interleaves the parts of several workloads, then adds faults, holds, crashes and
/// restarts of its own, at the sites and victims named here. Steps are best effort: a request may
/// fail, and a step that cannot be carried out is passed over, so only invariants and models judge.
pub struct Plan {
    rng: Rng,
    pub(crate) given: Value,
    pub(crate) groups: Vec<Vec<Value>>,
    pub(crate) probe: Vec<Value>,
    pub(crate) sites: Vec<(Value, Vec<Value>)>,
    pub(crate) victims: Vec<String>,
    pub(crate) stock: Arc<Stock>,
    prefix: String,
    names_given: usize,
}

impl Plan {
    pub(crate) fn new(seed: u64, workload: &str) -> Self {
        Self {
            rng: Rng::new(seed, workload),
            given: Value::Object(serde_json::Map::new()),
            groups: Vec::new(),
            probe: Vec::new(),
            sites: Vec::new(),
            victims: Vec::new(),
            stock: Arc::default(),
            prefix: workload.to_owned(),
            names_given: 0,
        }
    }

    /// The only source of choices that a workload may use.
    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    /// Merges `given` into the scenario's `given`.
    pub fn given(&mut self, given: Value) {
        super::merge::merge(&mut self.given, given);
    }

    /// Adds a step.
    pub fn step(&mut self, step: Value) {
        self.groups.push(vec![step]);
    }

    /// Adds steps that nothing else is put between. Shrinking may still drop any of them.
    pub fn steps(&mut self, steps: impl IntoIterator<Item = Value>) {
        self.groups.push(steps.into_iter().collect());
    }

    /// Adds steps to the closing probe, which most seeds take once their faults have ended and the subject has had
    /// time to recover, and half of those after a restart. It should use all that the workload made, since damage
    /// shows only when the thing is next used.
    pub fn probe(&mut self, steps: impl IntoIterator<Item = Value>) {
        self.probe.extend(steps);
    }

    /// A name for `as` that no other step has.
    pub fn name(&mut self) -> String {
        self.names_given += 1;
        format!("{}-{}", self.prefix, self.names_given)
    }

    /// Swarm testing: a bag to `pick` from, in which some of `choices` are left out and the rest
    /// have random weights. A seed that does few things does them in depth.
    pub fn swarm<T: Clone>(&mut self, choices: &[T]) -> Vec<T> {
        let mut bag = vec![self.rng.pick(choices).clone()];
        for choice in choices {
            bag.extend(std::iter::repeat_n(choice.clone(), *self.rng.pick(&[0, 0, 1, 1, 2, 4])));
        }
        bag
    }

    /// Names operations worth disturbing, as the selector of a `fault` step, such as
    /// `{"by": "runtime", "after": {"rename": "*auth.json"}}`. The explorer may hold or delay them,
    /// crash their process there, or inject one of the further `actions`, such as `{"error": "EIO"}`.
    pub fn fault_site(&mut self, selector: Value, actions: impl IntoIterator<Item = Value>) {
        self.sites.push((selector, actions.into_iter().collect()));
    }

    /// Names a process that the explorer may kill or freeze, between steps or at a fault site.
    /// The main program is always one.
    pub fn victim(&mut self, process: &str) {
        self.victims.push(process.to_owned());
    }
}
