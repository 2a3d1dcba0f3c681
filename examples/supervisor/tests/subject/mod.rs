use serde_json::json;
use sessim::world::process::ProcessId;
use sessim::world::trace::{Event, EventKind};
use sessim::{Checker, Invariant, Plan, Program, Subject};
use std::collections::BTreeMap;

pub fn subject() -> Subject {
    Subject::new(Program::new("supervisor", supervisor::main))
        .program(Program::new("worker", sessim::fakes::puppet::main))
        .request("ensure", "Starts the worker of this name unless it runs.")
        .request("stop", "Stops the worker of this name.")
        .invariant(Invariant::safety::<OneWorker>("ONE-WORKER", "A name never has two workers at once."))
        .workload("workers", workload)
}

/// The living workers of the present supervisor, by name.
#[derive(Default)]
struct OneWorker(BTreeMap<String, ProcessId>);

impl Checker for OneWorker {
    fn check(&mut self, event: &Event) -> Result<(), String> {
        match &event.kind {
            EventKind::Spawn { child, args, .. } if child.name == "worker" => {
                if let Some(other) = self.0.insert(args[0].clone(), child.id) {
                    return Err(format!("{} has the workers {} and {}", args[0], other.pid, child.id.pid));
                }
            }
            EventKind::Exit { .. } if event.process.name == "supervisor" => self.0.clear(),
            EventKind::Exit { .. } => self.0.retain(|_, worker| *worker != event.process.id),
            _ => {}
        }
        Ok(())
    }
}

fn workload(plan: &mut Plan) {
    plan.victim("worker");
    let methods = plan.swarm(&["ensure", "stop"]);
    for _ in 0..20 {
        let (method, name) = (*plan.rng().pick(&methods), *plan.rng().pick(&["a", "b"]));
        // With `as` a step does not wait, so requests overlap.
        let actor = plan.name();
        plan.step(json!({ method: { "as": actor, "name": name } }));
    }
}
