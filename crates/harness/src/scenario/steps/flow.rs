//! Time and repetition.

use super::step::{Args, StepKind, StepResult};
use crate::scenario::fields::{Field, Shape};
use serde_json::Value;
use sessim_world::units;
use std::time::Duration;

/// Processes on a busy machine cannot be relied on to tell shorter times apart.
const OS_RESOLUTION: Duration = Duration::from_millis(100);
const REPEATS_MAX: usize = 100_000;

pub(super) fn too_fine(duration: Option<&Value>) -> Option<&'static str> {
    let duration = units::duration_of(duration?).ok()?;
    (!duration.is_zero() && duration < OS_RESOLUTION).then_some("needs timing finer than 100ms")
}

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "wait",
        summary: "Lets time pass.",
        example: "30ms",
        fields: &[Field::required("for", Shape::Duration, "How long.")],
        short: true,
        needs_simulator: |args| too_fine(args.get("for")),
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.world.sleep(args.duration("for")?.unwrap_or_default()).await;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "settle",
        summary: "Waits until nothing can run without time passing. The simulator does so after every step that has no `as`.",
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.settle().await;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "moment",
        summary: "Names the present, for `since`.",
        example: "sent",
        fields: &[Field::required("as", Shape::NewName, "The name.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.name_moment(&args.required_text("as")?, args.stage.now());
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "repeat",
        summary: "Takes the same steps several times.",
        example: "{ times: 3, var: i, steps: [ { wait: 1s } ] }",
        fields: &[
            Field::required("times", Shape::Count, "How often; with `until`, at most how often."),
            Field::required("steps", Shape::Steps, "The steps."),
            Field::optional("var", Shape::Text, "A variable that counts the rounds from 1."),
            Field::optional(
                "until",
                Shape::Events,
                "Stops once such an event has happened, and fails if none does.",
            ),
        ],
        check: |args| within_limit(args.get("times").and_then(Value::as_u64).unwrap_or_default() as usize),
        beside: |_| &["error", "within"],
        run: |args| Box::pin(repeat(args)),
        ..StepKind::PLAIN
    },
];

fn within_limit(times: usize) -> Result<(), String> {
    (times <= REPEATS_MAX)
        .then_some(())
        .ok_or_else(|| format!("has more than the limit of {REPEATS_MAX} rounds"))
}

async fn repeat(args: Args<'_>) -> StepResult {
    let (stage, times) = (args.stage, args.number("times")?.unwrap_or_default());
    within_limit(times).map_err(|cause| format!("`repeat` {cause}"))?;
    let (until, variable) = (args.events("until")?, args.text("var")?);
    let mut searched = 0;
    for round in 1..=times {
        if stage.find(&until, &mut searched, |_| true).is_some() {
            return Ok(Value::Null);
        }
        stage.save(variable.iter().map(|name| (name.clone(), round.into())));
        args.take_body().await?;
    }
    match until.is_empty() || stage.find(&until, &mut searched, |_| true).is_some() {
        true => Ok(Value::Null),
        false => Err(stage.not_found(
            format!("the event had not happened after {times} rounds"),
            &until,
            &(0..usize::MAX),
        )),
    }
}
