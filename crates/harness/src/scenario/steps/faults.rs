//! Holds and faults on world operations.

use super::step::{Args, Keys, StepKind, StepResult, one_of};
use crate::scenario::fields::{Field, Shape};
use crate::scenario::run::rules::{Action, Rule, Selector, Target, parse_ops};
use crate::scenario::run::{Failure, interleave};
use serde_json::Value;
use sessim_world::observe::{Op, Side};
use sessim_world::units::show_duration;

const ACTOR: Field = Field::optional("actor", Shape::Name, "Only operations on behalf of this request.");
const BY: Field = Field::optional("by", Shape::Process, "Only this process's operations.");
const BEFORE: Field = Field::optional(
    "before",
    Shape::Ops,
    "Acts before the operation: `op`, `{ op: target }` or a list of them. `*` in a target is any text.",
);
const AFTER: Field =
    Field::optional("after", Shape::Ops, "Acts once the operation has succeeded, before the program knows.");
const NTH: Field = Field::optional(
    "nth",
    Shape::CountOr("each"),
    "Which match, counting from this step. `each` sweeps: a clean run counts the matches, then each gets a run.",
);

pub(super) static STEPS: &[StepKind] = &[
    StepKind {
        name: "hold",
        summary: "Parks the task that next performs an operation, until `release`. A hold that is never reached fails the scenario.",
        example: "{ actor: x, before: { pty-write: p } }",
        fields: &[
            ACTOR,
            BY,
            BEFORE,
            AFTER,
            NTH,
            Field::optional("as", Shape::NewName, "The hold's name. By default, the actor's."),
        ],
        check: check_hold,
        needs_simulator: sweeps,
        beside: |_| &[],
        run: |args| Box::pin(async move { arm(args, Action::Hold) }),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "reached",
        summary: "Waits until a task is parked at a hold, or a named fault has fired.",
        example: "x",
        fields: &[Field::required("hold", Shape::Name, "The name.")],
        short: true,
        beside: |_| &["within"],
        run: |args| Box::pin(reached(args)),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "release",
        summary: "Ends a hold or a named fault, and lets what it parked go on.",
        example: "x",
        fields: &[Field::required("hold", Shape::Name, "The name.")],
        short: true,
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage
                    .recorder
                    .rules
                    .release(Some(&args.required_text("hold")?), &*args.stage.machine)?;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "fault",
        summary: "Makes something go wrong at an operation. A fault that never fires fails the scenario.",
        example: "{ by: runtime, after: rename, nth: each, do: kill }",
        fields: &[
            ACTOR,
            BY,
            BEFORE,
            AFTER,
            NTH,
            Field::required("do", Shape::Action, "What goes wrong."),
            Field::optional(
                "times",
                Shape::CountOr("always"),
                "For how many matches. By default one; for `chunk`, all.",
            ),
            Field::optional("as", Shape::NewName, "A name for `reached` and `release`."),
        ],
        check: check_fault,
        needs_simulator: |args| sweeps(args).or((args["do"] == "power-loss").then_some("needs a power loss")),
        beside: |_| &[],
        run: |args| Box::pin(async move { arm(args, Action::parse(&args.required("do")?)?) }),
        ..StepKind::PLAIN
    },
    StepKind {
        name: "heal",
        summary: "Ends all holds and faults, those in scripts too, and thaws what is frozen.",
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                args.stage.heal();
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
    StepKind {
        name: "interleave",
        summary: "Sweeps over every order in which some requests can perform some operations. It goes before those requests.",
        example: "{ actors: [x, y], at: [rename, file-read] }",
        fields: &[
            Field::required("actors", Shape::Names, "The requests."),
            Field::required("at", Shape::Ops, "The operations whose order is varied."),
            Field::optional(
                "patience",
                Shape::Duration,
                "How long an actor that is ready waits for one that is sleeping. By default, not at all.",
            ),
        ],
        needs_simulator: |_| Some("sweeps over orders"),
        beside: |_| &[],
        run: |args| {
            Box::pin(async move {
                let (actors, ops) = (args.texts("actors")?, parse_ops(&args.required("at")?)?);
                interleave::start(
                    args.stage,
                    args.step,
                    actors,
                    ops,
                    args.duration("patience")?.unwrap_or_default(),
                )?;
                Ok(Value::Null)
            })
        },
        ..StepKind::PLAIN
    },
];

fn sweeps(args: &Keys) -> Option<&'static str> {
    let is_swept = args.get("nth").is_some_and(|nth| nth == "each")
        || args.get("do").is_some_and(|action| action["split"] == "each");
    is_swept.then_some("sweeps over points")
}

/// The side, and the operations if they are known before the run.
fn selected(args: &Keys) -> Result<(&'static str, Vec<Target>), String> {
    let side = one_of(args, &["before", "after"])?;
    let ops = parse_ops(&args[side]).unwrap_or_default();
    if side == "before" && ops.iter().any(|target| target.op.is_none()) {
        return Err("can act only `after` a frame".to_owned());
    }
    Ok((side, ops))
}

fn check_hold(args: &Keys) -> Result<(), String> {
    let (side, ops) = selected(args)?;
    if follows_pty_write(side, &ops) {
        return Err(
            "cannot park after a pty-write, which has no await; hold `before` the next operation".to_owned()
        );
    }
    if !args.contains_key("as") && !args.contains_key("actor") {
        return Err("needs a name: give `as` or `actor`".to_owned());
    }
    Ok(())
}

fn check_fault(args: &Keys) -> Result<(), String> {
    let (side, ops) = selected(args)?;
    let on_streams = ops
        .iter()
        .all(|target| matches!(target.op, Some(Op::PipeRead | Op::PipeWrite | Op::TcpRead | Op::TcpWrite)));
    match Action::parse(&args["do"]) {
        Ok(Action::Split(_) | Action::Chunk(_)) if side == "after" || !on_streams => {
            Err("can split or chunk only `before` a read or write of a pipe or connection".to_owned())
        }
        Ok(Action::Error(..) | Action::Delay(_) | Action::Stall) if follows_pty_write(side, &ops) => {
            Err("cannot fail or wait after a pty-write, which has no await; act `before` the next operation"
                .to_owned())
        }
        _ => Ok(()),
    }
}

fn follows_pty_write(side: &str, ops: &[Target]) -> bool {
    side == "after" && ops.iter().any(|target| target.op == Some(Op::PtyWrite))
}

fn arm(args: Args<'_>, action: Action) -> StepResult {
    let (side, key) = if args.has("before") { (Side::Before, "before") } else { (Side::After, "after") };
    let actor = args.text("actor")?;
    let name = args.text("as")?.or_else(|| actor.clone().filter(|_| action == Action::Hold));
    let count = |key: &str| -> Result<Option<Option<usize>>, Failure> {
        Ok(args.value(key)?.map(|count| count.as_u64().map(|count| count as usize)))
    };
    let times =
        count("times")?.unwrap_or((!matches!(action, Action::Chunk(_))).then_some(1)).unwrap_or(usize::MAX);
    let selector = Selector {
        actors: Vec::from_iter(actor),
        by: args.text("by")?,
        side,
        ops: parse_ops(&args.required(key)?)?,
    };
    let nth = count("nth")?.unwrap_or(Some(1));
    args.stage.recorder.rules.arm(Rule::new(name, args.step.origin.clone(), selector, action, nth, times));
    Ok(Value::Null)
}

async fn reached(args: Args<'_>) -> StepResult {
    let (stage, name) = (args.stage, args.required_text("hold")?);
    let rules = &stage.recorder.rules;
    rules.is_reached(&name)?;
    let patience = stage.patience();
    // A request that is over will never get there.
    let gave_up = || stage.recorder.ledger.borrow().outcome(&name).is_some();
    let probe = || match rules.is_reached(&name) {
        Ok(true) => Some(true),
        _ => gave_up().then_some(false),
    };
    match stage.until(&["hold", "fault", "reply", "exit"], patience, probe).await {
        Some(true) => Ok(Value::Null),
        Some(false) => Err(format!("the request {name} ended without reaching its hold").into()),
        None => Err(format!("{name} was not reached within {}", show_duration(patience)).into()),
    }
}
