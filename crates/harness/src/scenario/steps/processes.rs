//! Starting, signalling and replacing processes.

use super::step::{Args, StepKind, StepResult};
use crate::scenario::fields::{Field, Shape};
use serde_json::{Value, json};
use sessim_wire::template::as_text;
use sessim_world::process::{Command, ProcessId, Signal};
use sessim_world::trace::{EventKind, FaultKind, Site};

const PROCESS: Field = Field::required("process", Shape::Process, "The process.");

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "start",
        summary: "Starts an executable, with its pipes held by the scenario.",
        example: "{ program: puppet, as: a, args: [--verbose] }",
        fields: &[
            Field::required("program", Shape::Process, "The executable's name."),
            Field::optional("as", Shape::NewName, "A name for the process."),
            Field::optional("args", Shape::Texts, "Its arguments."),
            Field::optional("env", Shape::Map, "More variables."),
            Field::optional("remote", Shape::Flag, "Runs it on the simulator's second machine."),
        ],
        short: true,
        run: |args| Box::pin(start(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "kill",
        summary: "Crashes a process: it ends at once, with no clean-up. What it wrote stays written.",
        example: "cell-host",
        fields: &[PROCESS],
        short: true,
        run: |args| Box::pin(signal(args, "process", Signal::Kill)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "freeze",
        summary: "Stops a process from running, though it stays alive.",
        example: "cell-host",
        fields: &[PROCESS],
        short: true,
        run: |args| Box::pin(signal(args, "process", Signal::Stop)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "thaw",
        summary: "Lets a frozen process run again.",
        example: "cell-host",
        fields: &[PROCESS],
        short: true,
        run: |args| Box::pin(signal(args, "process", Signal::Cont)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "signal",
        summary: "Sends a signal.",
        example: "{ to: runtime, signal: TERM }",
        fields: &[
            Field::required("to", Shape::Process, "The process."),
            Field::required(
                "signal",
                Shape::OneOf(&["HUP", "INT", "KILL", "TERM", "STOP", "CONT"]),
                "The signal.",
            ),
        ],
        run: |args| {
            Box::pin(async move {
                let chosen =
                    serde_json::from_value(args.required("signal")?).map_err(|error| error.to_string())?;
                signal(args, "to", chosen).await
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "close",
        summary: "Closes the stdin of a process that the scenario started.",
        example: "runtime",
        fields: &[PROCESS],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.close(args.stage.living(&args.required_text("process")?).await?)?;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "restart",
        summary: "Kills a process that the scenario started, if it still runs, and starts it again.",
        example: "runtime",
        fields: &[PROCESS],
        short: true,
        run: |args| {
            Box::pin(async move { Ok(json!(args.stage.restart(&args.required_text("process")?).await?)) })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "power-loss",
        summary: "Ends every local process, and drops or tears what was not synced.",
        needs_simulator: |_| Some("needs a simulated disk"),
        beside: |_| &[],
        run: |args| Box::pin(async move { Ok(args.stage.machine.power_loss().map(|()| Value::Null)?) }),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "swap",
        summary: "Replaces a process with another that has the same command line. Its parent must be a fake that takes the order `run`, such as a shell.",
        example: "{ process: p, pid: same, after: 10s }",
        fields: &[
            PROCESS,
            Field::optional("pid", Shape::CountOr("same"), "The newcomer's pid."),
            Field::optional("after", Shape::Duration, "The time between the two."),
        ],
        short: true,
        needs_simulator: |args| args.get("pid").map(|_| "chooses a pid"),
        run: |args| Box::pin(swap(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "next-pid",
        summary: "Chooses the pid of the next process to start.",
        example: "4242",
        fields: &[Field::required("pid", Shape::Count, "The pid.")],
        short: true,
        needs_simulator: |_| Some("chooses a pid"),
        beside: |_| &[],
        run: |args| {
            Box::pin(
                async move { next_pid(args, args.number("pid")?.unwrap_or_default()).map(|()| Value::Null) },
            )
        },
        ..StepKind::PLAIN
    },
];

fn next_pid(args: Args<'_>, pid: usize) -> Result<(), crate::scenario::run::Failure> {
    let pid = u32::try_from(pid).ok().filter(|pid| *pid > 1).ok_or("a pid is from 2 to 4294967295")?;
    Ok(args.stage.machine.set_next_pid(pid).map_err(|_| format!("pid {pid} is in use"))?)
}

async fn start(args: Args<'_>) -> StepResult {
    let (stage, name) = (args.stage, args.required_text("program")?);
    let env = args.value("env")?.unwrap_or_default();
    let env = env.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), as_text(value)));
    let command = stage.command(&name).args(args.texts("args")?).envs(env);
    let command = if args.flag("remote")? { Command::remote(command) } else { command };
    let id = stage.start(&name, command).await?;
    if let Some(alias) = args.text("as")? {
        stage.name_moment(&alias, stage.now());
        stage.recorder.processes.borrow_mut().aliases.insert(alias, id);
    }
    Ok(json!(id))
}

async fn signal(args: Args<'_>, key: &str, signal: Signal) -> StepResult {
    let process = args.stage.living(&args.required_text(key)?).await?;
    args.stage.signal(process, signal).await?;
    Ok(json!(process))
}

async fn swap(args: Args<'_>) -> StepResult {
    let (stage, reference) = (args.stage, args.required_text("process")?);
    let old = stage.living(&reference).await?;
    let (parent, argv): (ProcessId, Vec<String>) = {
        let processes = stage.recorder.processes.borrow();
        let known = processes.known(old).ok_or("that process was not started in this run")?;
        (known.parent, std::iter::once(&known.label.name).chain(&known.args).cloned().collect())
    };
    stage.machine.emit(EventKind::Fault {
        action: "swap".to_owned(),
        point: format!("{} in {reference}", argv[0]),
        kind: FaultKind::Swap,
        site: Site::new(&argv[0], ""),
    });
    stage.signal(old, Signal::Kill).await?;
    stage.world.sleep(args.duration("after")?.unwrap_or_default()).await;
    stage.settle().await;
    if let Some(pid) = args.value("pid")? {
        next_pid(args, pid.as_u64().unwrap_or(old.pid.into()) as usize)?;
    }
    stage.cue(parent, json!({ "run": argv })).await
}
