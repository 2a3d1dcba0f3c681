//! Lets several actors perform their operations one at a time, in an order that the sweep chooses.

use super::rules::{Action, Rule, Selector, TURN_WANTED, Target};
use super::{Failure, Stage};
use crate::scenario::steps::Step;
use sessim_world::observe::Side;
use std::rc::Rc;
use std::time::Duration;

pub fn start(
    stage: &Rc<Stage>,
    step: &Step,
    actors: Vec<String>,
    ops: Vec<Target>,
    patience: Duration,
) -> Result<(), Failure> {
    if !stage.interleaved.replace(actors.clone()).is_empty() {
        return Err("a scenario can have one `interleave`".into());
    }
    let selector = Selector { actors, by: None, side: Side::Before, ops };
    stage.recorder.rules.arm(Rule::new(
        None,
        step.origin.clone(),
        selector,
        Action::TakeTurns,
        Some(1),
        usize::MAX,
    ));
    stage.world.spawn(give_turns(stage.clone(), patience));
    Ok(())
}

/// Whether a turn can be given: every actor has been sent, and one is waiting.
pub(super) fn is_under_way(stage: &Stage) -> bool {
    let actors = stage.interleaved.borrow();
    !actors.is_empty()
        && actors.iter().all(|actor| stage.recorder.ledger.borrow().is_open(actor))
        && !stage.recorder.rules.waiting_turns().is_empty()
}

async fn give_turns(stage: Rc<Stage>, patience: Duration) {
    let all_are_there = || {
        let waiting = stage.recorder.rules.waiting_turns();
        let is_there =
            |actor: &String| waiting.contains(actor) || !stage.recorder.ledger.borrow().is_pending(actor);
        stage.interleaved.borrow().iter().all(is_there)
    };
    loop {
        while !is_under_way(&stage) {
            let _ = stage.recorder.changed(&[TURN_WANTED, "request"]).await;
        }
        let deadline = stage.world.now() + patience;
        stage.machine.settle().await;
        while stage.world.now() < deadline && !all_are_there() {
            let _ = stage
                .world
                .timeout_at(deadline, stage.recorder.changed(&[TURN_WANTED, "reply", "exit"]))
                .await;
            stage.machine.settle().await;
        }
        stage.recorder.rules.give_turn();
        stage.recorder.wake(TURN_WANTED);
    }
}
