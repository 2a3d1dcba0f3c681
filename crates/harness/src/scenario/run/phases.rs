//! The shape of a run: the steps with their faults, then calm, then shutdown.

use super::{Failure, Stage};
use crate::scenario::Variant;
use serde_json::Value;
use sessim_world::trace::{EventKind, Phase};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

/// How long open requests get in the calm phase, and processes after their stdin closes.
const REPLIES_WAIT: Duration = Duration::from_secs(130);
const EXIT_WAIT: Duration = Duration::from_secs(30);
/// A run ends before this, and a longer wait could overflow the clock.
const TIMEOUT_MAX: Duration = Duration::from_secs(48 * 3600);
/// How long the subject's children then get to notice that it has gone.
const STRAGGLERS_WAIT: Duration = Duration::from_secs(6);

pub(super) async fn perform(stage: Rc<Stage>, variant: Arc<Variant>) {
    let recorder = stage.recorder.clone();
    tokio::select! { biased; () = recorder.halt.called() => {}, () = all_phases(stage, variant) => {} }
}

async fn all_phases(stage: Rc<Stage>, variant: Arc<Variant>) {
    let failure = take_steps(&stage, &variant).await.err();
    let unused = || {
        stage
            .recorder
            .rules
            .unused(stage.now().next_event)
            .or_else(|| stage.unused_message_rule())
            .filter(|_| !variant.best_effort)
            .map(Failure::of_unused_rule)
    };
    // A halted run loses events, and the step may have failed only for the lack of them.
    stage.recorder.failure.replace(failure.or_else(unused).filter(|_| stage.recorder.halt.cause().is_none()));
    // This runs after a failed step too, since an invariant often names the cause of that failure.
    calm_down(&stage, variant.calm.unwrap_or(stage.subject.calm)).await;
    shut_down(&stage).await;
    let failure = stage.recorder.failure.take();
    stage.recorder.failure.replace(failure.or_else(|| stage.misunderstanding()));
}

async fn take_steps(stage: &Rc<Stage>, variant: &Variant) -> Result<(), Failure> {
    stage.set_scene().await?;
    if stage.subject.programs.iter().any(|program| program.callback_prefix.is_some()) {
        stage.world.spawn(stage.clone().forward_callbacks());
    }
    for (number, step) in variant.steps.iter().enumerate() {
        stage.machine.emit(EventKind::Step { number });
        stage.take(step).await?;
    }
    stage.settle().await;
    Ok(())
}

/// The OS cannot skip time, so there each wait is cut to the slack and liveness goes unjudged.
fn on_this_world(stage: &Stage, wait: Duration) -> Duration {
    if stage.machine.is_simulated() { wait } else { stage.slack() }
}

async fn calm_down(stage: &Stage, calm: Duration) {
    stage.machine.emit(EventKind::Phase { phase: Phase::Calm });
    stage.heal();
    stage.heal_fakes();
    let main = &stage.subject.main;
    let Some(last) = stage.recorder.resolve(main, false) else { return pass_time(stage, calm).await };
    // A subject that crashed gets to recover, since liveness is about what is left after that.
    let crashed = stage
        .recorder
        .processes
        .borrow()
        .known(last)
        .is_some_and(|known| known.status.as_ref().is_some_and(|status| status.signal.is_some()));
    if crashed && stage.machine.is_simulated() {
        let _ = stage.restart(main).await;
    }
    let answered = || (!stage.recorder.ledger.borrow().any_pending_at(last)).then_some(());
    let began = stage.world.now();
    stage.until(&["reply", "exit"], on_this_world(stage, REPLIES_WAIT), answered).await;
    pass_time(stage, calm).await;
    if stage.machine.is_simulated() && answered().is_none() {
        let allowed = REPLIES_WAIT.saturating_add(longest_timeout(stage));
        if let Some(rest) = allowed.checked_sub(stage.world.now() - began) {
            stage.until(&["reply", "exit"], rest.min(TIMEOUT_MAX), answered).await;
            pass_time(stage, calm).await;
        }
    }
}

/// The longest that an open request may take by a timeout of its own.
fn longest_timeout(stage: &Stage) -> Duration {
    let (events, ledger) = (stage.events(), stage.recorder.ledger.borrow());
    let (mut latest, mut in_force, mut longest) = (&Value::Null, &Value::Null, Duration::ZERO);
    for event in events.iter() {
        match &event.kind {
            EventKind::Settings { settings } => latest = settings,
            EventKind::Spawn { child, .. } if child.name == stage.subject.main => in_force = latest,
            EventKind::Request { id, method, params } if ledger.is_pending(id) => {
                longest = longest.max((stage.subject.timeout_of)(method, params, in_force));
            }
            _ => {}
        }
    }
    longest
}

async fn pass_time(stage: &Stage, time: Duration) {
    if stage.machine.is_simulated() {
        stage.world.sleep(time).await;
        stage.machine.settle().await;
    }
}

/// Tells the stock invariants which requests still have a task.
async fn note_tasks(stage: &Stage) {
    const LONG_SLEEP: Duration = Duration::from_secs(3600);
    let has_prompts = !stage.subject.stock.prompts.is_empty();
    if let Some(main) = stage.recorder.resolve(&stage.subject.main, true).filter(|_| has_prompts) {
        // Tokio's own timers cannot be counted, so where tasks might pile up they are waited out.
        if stage.machine.actors_of_tasks(main).len() > stage.machine.timers(main).unwrap_or(0) + 2 {
            pass_time(stage, LONG_SLEEP).await;
        }
        let (actors, timers) = (stage.machine.actors_of_tasks(main), stage.machine.timers(main));
        stage.world.note(crate::stock::TASKS_NOTE, serde_json::json!({ "actors": actors, "timers": timers }));
    }
}

async fn shut_down(stage: &Stage) {
    note_tasks(stage).await;
    stage.machine.emit(EventKind::Phase { phase: Phase::Shutdown });
    let mut children = stage.living_children();
    for child in &children {
        let _ = stage.close(*child);
    }
    let all_gone = || {
        while children.pop_if(|child| !stage.is_alive(*child)).is_some() {}
        children.is_empty().then_some(())
    };
    stage.until(&["exit"], on_this_world(stage, EXIT_WAIT), all_gone).await;
    pass_time(stage, STRAGGLERS_WAIT).await;
    stage.machine.emit(EventKind::Phase { phase: Phase::End });
}
