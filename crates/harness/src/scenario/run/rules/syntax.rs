//! How scenarios write operations and what a fault does.

use serde_json::Value;
use sessim_wire::template::as_text;
use sessim_wire::text::{flow, nearest};
use sessim_world::observe::{Op, Verdict};
use sessim_world::trace::FaultKind;
use sessim_world::units;
use std::time::Duration;

/// The name of the one point that is no operation of its own: a write that completes a frame.
const FRAME: &str = "frame";

/// Each operation that a rule can name, with its meaning.
pub fn operations() -> impl Iterator<Item = (&'static str, &'static str)> {
    let frame = "A write that completes a frame; only with `after`. The target is like `proxy.stdin`.";
    Op::ALL.iter().map(|op| (op.name(), op.summary())).chain([(FRAME, frame)])
}

/// Each action, with an example and what it does.
pub const ACTIONS: &[(&str, &str, &str)] = &[
    ("kill", "kill", "Crashes the process there, or with `{ kill: NAME }` another one."),
    ("freeze", "freeze", "Stops the process there, or with `{ freeze: NAME }` another one."),
    ("power-loss", "power-loss", "Ends every local process, and drops or tears what was not synced."),
    ("error", "{ error: ENOSPC }", "Fails the operation. After it, the operation has happened all the same."),
    ("delay", "{ delay: 2s }", "Makes the operation take that long."),
    ("stall", "stall", "Parks the task until `release` or `heal`."),
    (
        "split",
        "{ split: 7 }",
        "Ends a read or write at that byte of the stream. `each` sweeps over all its bytes.",
    ),
    ("chunk", "{ chunk: 1 }", "Lets reads or writes move at most that many bytes."),
];

/// An operation, or `None` for a whole frame, with a pattern for its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub op: Option<Op>,
    pub glob: Option<String>,
}

pub fn parse_ops(value: &Value) -> Result<Vec<Target>, String> {
    let target = |name: &str, glob: &Value| {
        let op = Op::ALL.iter().copied().find(|op| op.name() == name);
        if op.is_none() && name != FRAME {
            let hint = nearest(name, operations().map(|(name, _)| name));
            return Err(format!("there is no operation `{name}`{hint}"));
        }
        Ok(Target { op, glob: (!glob.is_null()).then(|| as_text(glob)) })
    };
    let targets: Vec<Target> = match value {
        Value::String(name) => vec![target(name, &Value::Null)?],
        Value::Object(map) => map.iter().map(|(name, glob)| target(name, glob)).collect::<Result<_, _>>()?,
        Value::Array(items) => items.iter().map(parse_ops).collect::<Result<Vec<_>, _>>()?.concat(),
        _ => Vec::new(),
    };
    if targets.is_empty() {
        Err("an operation should be here, like `rename` or `{ pty-write: p }`".to_owned())
    } else {
        Ok(targets)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Hold,
    /// Waits for `interleave` to pick this actor.
    TakeTurns,
    Kill(Option<String>),
    Freeze(Option<String>),
    PowerLoss,
    Error(String, Verdict),
    Delay(Duration),
    Stall,
    /// `None` is `each`.
    Split(Option<usize>),
    Chunk(usize),
}

impl Action {
    pub fn parse(value: &Value) -> Result<Self, String> {
        let (name, argument) = match value {
            Value::String(name) => (name.as_str(), None),
            Value::Object(map) if map.len() == 1 => {
                map.iter().map(|(name, argument)| (name.as_str(), Some(argument))).next().unwrap_or_default()
            }
            _ => return Err("one action should be here, like `kill` or `{ error: EIO }`".to_owned()),
        };
        let is_deferred = argument.is_some_and(sessim_wire::template::is_deferred);
        let positive = |size: &Value| {
            units::size_of(size).and_then(|size| {
                if size > 0 { Ok(size) } else { Err(format!("`{name}` takes a size from 1")) }
            })
        };
        Ok(match (name, argument) {
            ("kill", victim) => Self::Kill(victim.map(as_text)),
            ("freeze", victim) => Self::Freeze(victim.map(as_text)),
            ("power-loss", None) => Self::PowerLoss,
            ("stall", None) => Self::Stall,
            // Only seen while a file is checked; the value is there by the time the step is taken.
            ("error" | "delay" | "split" | "chunk", _) if is_deferred => Self::Stall,
            ("error", Some(error)) => {
                let error = as_text(error);
                let verdict = Verdict::error(&error).ok_or_else(|| {
                    format!("there is no error {error}{}", nearest(&error, Verdict::error_names()))
                })?;
                Self::Error(error, verdict)
            }
            ("delay", Some(duration)) => Self::Delay(units::duration_of(duration)?),
            ("split", Some(each)) if each == "each" => Self::Split(None),
            ("split", Some(size)) => Self::Split(Some(positive(size)?)),
            ("chunk", Some(size)) => Self::Chunk(positive(size)?),
            _ => {
                return Err(match ACTIONS.iter().find(|(known, ..)| *known == name) {
                    Some((_, example, _)) => format!("write this action as `{example}`"),
                    None => format!(
                        "there is no action {}{}",
                        flow(&name.into()),
                        nearest(name, ACTIONS.iter().map(|(name, ..)| *name))
                    ),
                });
            }
        })
    }

    pub fn kind(&self) -> FaultKind {
        match self {
            Self::Kill(_) => FaultKind::Kill,
            Self::PowerLoss => FaultKind::PowerLoss,
            Self::Error(..) => FaultKind::Error,
            Self::Hold | Self::TakeTurns | Self::Freeze(_) | Self::Delay(_) | Self::Stall => FaultKind::Wait,
            Self::Split(_) | Self::Chunk(_) => FaultKind::Fragment,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Hold | Self::TakeTurns => "hold".to_owned(),
            Self::Kill(None) => "kill".to_owned(),
            Self::Kill(Some(victim)) => format!("kill {victim}"),
            Self::Freeze(None) => "freeze".to_owned(),
            Self::Freeze(Some(victim)) => format!("freeze {victim}"),
            Self::PowerLoss => "power-loss".to_owned(),
            Self::Error(name, _) => name.clone(),
            Self::Delay(duration) => format!("delay {}", units::show_duration(*duration)),
            Self::Stall => "stall".to_owned(),
            Self::Split(at) => format!("split at {}", at.unwrap_or_default()),
            Self::Chunk(size) => format!("chunks of {size}"),
        }
    }
}
