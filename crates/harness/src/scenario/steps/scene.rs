//! What processes get when they next start: executables, scripts, variables and settings.

use super::step::{Args, StepKind, StepResult};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::{Failure, Stage};
use serde_json::Value;
use sessim_wire::template::as_text;

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "programs",
        summary: "Changes what executables run from now on, by replacing their files.",
        example: "{ proxy: puppet }",
        fields: &[Field::required(
            "programs",
            Shape::Programs,
            "Each executable, with a program, a list of a program and leading arguments, or null to remove it.",
        )],
        short: true,
        beside: |_| &[],
        run: |args| Box::pin(each_entry(args, "programs", Stage::set_program)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "scripts",
        summary: "Gives fakes their scripts, for when they next start. Any program's may hold `faults`.",
        example: "{ puppet: { ignore-term: true } }",
        fields: &[Field::required("scripts", Shape::Scripts, "Each executable, with its script.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage
                    .set_scripts(&args.step.args["scripts"], &args.step.origin)
                    .await
                    .map(|()| Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "env",
        summary: "Sets variables for the processes that the scenario starts from now on, the subject among them.",
        example: "{ LANG: C }",
        fields: &[Field::required("env", Shape::Map, "The variables.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(each_entry(args, "env", async |stage, key, value| stage.set_env(key, &as_text(value))))
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "settings",
        summary: "Changes the subject's settings, for when it next starts.",
        example: "{}",
        fields: &[Field::required("settings", Shape::Settings, "Merged over the earlier ones.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.set_settings(args.required("settings")?).await.map(|()| Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

pub(super) async fn each_entry(
    args: Args<'_>,
    key: &str,
    apply: impl AsyncFn(&Stage, &str, &Value) -> Result<(), Failure>,
) -> StepResult {
    for (name, value) in args.required(key)?.as_object().into_iter().flatten() {
        apply(args.stage, name, value).await?;
    }
    Ok(Value::Null)
}
