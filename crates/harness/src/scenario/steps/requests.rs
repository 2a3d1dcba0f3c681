//! Asking the subject, and giving orders to fakes.

use super::step::{Args, Step, StepKind, StepResult};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::Failure;
use serde_json::{Value, json};

/// The errors with which a subject says that it did not understand a request.
pub(crate) const MALFORMED: &[&str] = &["bad-request", "unknown-method"];

/// Tells checkers what the scenario has made a fake do. It has the process, `to`, and the `order`.
const ORDER_NOTE: &str = "sessim.order";

const AS: Field = Field::optional(
    "as",
    Shape::NewName,
    "Goes on without waiting. The name is the actor, and `expect: { result: … }` collects the outcome.",
);

/// Any of the subject's requests.
pub static REQUEST: StepKind = StepKind {
    name: "REQUEST",
    summary: "Sends one of the subject's requests, starting the subject if need be, and waits for it to succeed. All other keys are its parameters.",
    example: "{ session: s }",
    fields: &[AS],
    open: true,
    run: |args| Box::pin(async move { send(args, &args.step.name, args.rest()?).await }),
    ..StepKind::PLAIN
};

/// Any of the subject's fixtures.
pub static FIXTURE: StepKind = StepKind {
    name: "FIXTURE",
    summary: "Has a fake set part of the scene, as under `given`.",
    example: "{ name: {} }",
    fields: &[Field::required("entries", Shape::Map, "What to set up, by name.")],
    short: true,
    run: |args| Box::pin(fixture(args)),
    ..StepKind::PLAIN
};

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "request",
        summary: "Sends the subject any request, starting the subject if need be, and waits for it to succeed.",
        example: "{ method: session-status, params: { session: s } }",
        fields: &[
            Field::required("method", Shape::Text, "The request's method."),
            Field::optional("params", Shape::Any, "Its parameters. By default, an empty map."),
            AS,
        ],
        short: true,
        run: |args| {
            Box::pin(async move {
                send(args, &args.required_text("method")?, args.value("params")?.unwrap_or_else(|| json!({})))
                    .await
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "tell",
        summary: "Gives a running fake an order and waits for its answer. All other keys are the order, in that fake's own words.",
        example: "{ to: puppet, exit: 1 }",
        fields: &[Field::required("to", Shape::Process, "The fake."), AS],
        open: true,
        run: |args| Box::pin(tell(args)),
        ..StepKind::PLAIN
    },
];

/// Whether it asks the subject for something, by either kind of step.
pub(crate) fn is_request(step: &Step) -> bool {
    [REQUEST.name, "request"].contains(&step.kind.name)
}

async fn send(args: Args<'_>, method: &str, params: Value) -> StepResult {
    let (stage, name) = (args.stage, args.text("as")?);
    let subject = stage.service(&stage.subject.main).await?;
    let actor = stage.begin(name.as_deref(), method, subject)?;
    if !args.step.may_be_malformed {
        stage.must_understand(&actor, &args.step.origin, MALFORMED);
    }
    stage.send_request(subject, &actor, method, params);
    collect(args, &actor, name.is_some()).await
}

async fn tell(args: Args<'_>) -> StepResult {
    let (stage, name) = (args.stage, args.text("as")?);
    let (to, cue) = (args.required_text("to")?, args.rest()?);
    if let Some(answer) = stage.cue_substitute(&to, &cue) {
        return answer;
    }
    let fake = stage.living(&to).await?;
    stage.world.note(ORDER_NOTE, json!({ "to": fake, "order": cue }));
    let answer = stage.machine.cue(fake, cue);
    let actor = stage.begin(name.as_deref(), "tell", stage.world.id())?;
    if name.is_some() && !args.step.may_be_malformed {
        stage.must_understand(&actor, &args.step.origin, &["refused"]);
    }
    let (recorder, id) = (stage.recorder.clone(), actor.clone());
    stage.world.spawn(async move {
        let outcome = answer.await.map_err(|message| json!({ "code": "refused", "message": message }));
        recorder.conclude(&id, outcome);
    });
    collect(args, &actor, name.is_some()).await
}

pub async fn collect(args: Args<'_>, actor: &str, in_background: bool) -> StepResult {
    if in_background {
        return Ok(Value::Null);
    }
    let (outcome, _) = args.stage.outcome(actor, args.stage.patience()).await?;
    outcome.map_err(Failure::answered)
}

async fn fixture(args: Args<'_>) -> StepResult {
    let (stage, key) = (args.stage, &args.step.name);
    let mut programs = stage.subject.programs.iter();
    let program = programs
        .find(|program| program.fixtures.iter().any(|(own, _)| own == key))
        .ok_or("no program has this fixture")?;
    stage
        .cue(
            stage.service(&program.name).await?,
            Value::from_iter([(key.clone(), args.required("entries")?)]),
        )
        .await
}
