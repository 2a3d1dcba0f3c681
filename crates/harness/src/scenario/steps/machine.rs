//! What happens to the machine under the programs: its clock, its name and its other processes.

use super::step::{Args, StepKind, StepResult};
use crate::scenario::fields::{Field, Shape};
use serde_json::{Value, json};
use sessim_wire::template::{as_text, is_deferred};
use sessim_world::observe::Stranger;
use sessim_world::units::duration_of;

const TOO_FAR: &str = "the clock can move by at most 50 years";

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "clock",
        summary: "Sets the wall clock forward or back. Timers do not notice. As on Linux, the boot time moves too, so a process that starts later reads other start times.",
        example: "{ step: -30s }",
        fields: &[Field::required("step", Shape::Text, "A duration, with a minus in front to go back.")],
        check: |args| {
            args.get("step").filter(|step| !is_deferred(step)).map_or(Ok(()), |step| step_ms(step).map(drop))
        },
        needs_simulator: |_| Some("sets the clock"),
        beside: |_| &[],
        run: |args| Box::pin(clock(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "suspend",
        summary: "Sleeps the machine, as a laptop does. The wall clock moves on, while nothing runs and timers stand still.",
        example: "45m",
        fields: &[Field::required("for", Shape::Duration, "How long.")],
        short: true,
        needs_simulator: |_| Some("sleeps the machine"),
        beside: |_| &[],
        run: |args| Box::pin(suspend(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "hostname",
        summary: "Renames the machine.",
        example: "laptop-2",
        fields: &[Field::required("name", Shape::Text, "The new name.")],
        short: true,
        needs_simulator: |_| Some("renames the machine"),
        beside: |_| &[],
        run: |args| Box::pin(hostname(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "stranger",
        summary: "Adds a process that is not the run's own to the process table, and gives its `pid` and `started`. It never ends.",
        example: "{ kind: kernel-thread }",
        fields: &[
            Field::required(
                "kind",
                Shape::OneOf(&["kernel-thread", "other-user"]),
                "Reading a kernel thread's environment fails with ESRCH, and another user's with EACCES.",
            ),
            Field::optional("name", Shape::Text, "Its executable's name."),
        ],
        short: true,
        needs_simulator: |_| Some("adds to the process table"),
        run: |args| Box::pin(stranger(args)),
        ..StepKind::PLAIN
    },
];

fn step_ms(step: &Value) -> Result<i64, String> {
    let text = as_text(step);
    let (sign, size) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |size| (-1, size));
    let size =
        duration_of(&size.into()).map_err(|_| format!("needs a step such as 90s or -2h, and not {step}"))?;
    Ok(sign * size.as_millis() as i64)
}

async fn clock(args: Args<'_>) -> StepResult {
    args.stage.world.note(crate::stock::CLOCK_NOTE, json!({}));
    args.stage.machine.step_clock(step_ms(&args.required("step")?)?).map_err(|_| TOO_FAR)?;
    Ok(Value::Null)
}

async fn suspend(args: Args<'_>) -> StepResult {
    args.stage.world.note(crate::stock::CLOCK_NOTE, json!({}));
    args.stage.machine.suspend(args.duration("for")?.unwrap_or_default()).map_err(|_| TOO_FAR)?;
    Ok(Value::Null)
}

async fn hostname(args: Args<'_>) -> StepResult {
    args.stage.machine.set_hostname(&args.required_text("name")?)?;
    Ok(Value::Null)
}

async fn stranger(args: Args<'_>) -> StepResult {
    let (kind, name) = match args.required_text("kind")?.as_str() {
        "kernel-thread" => (Stranger::KernelThread, "kworker/0:1"),
        _ => (Stranger::OtherUser, "sshd"),
    };
    let name = args.text("name")?.unwrap_or_else(|| name.to_owned());
    args.stage.world.note("sessim.stranger", json!({ "name": name }));
    Ok(json!(args.stage.machine.add_stranger(&name, kind)?))
}
