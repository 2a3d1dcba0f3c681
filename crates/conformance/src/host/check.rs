//! A host check as a file has it. docs/host-checks.md describes the keys.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sessim_harness::Form;
use sessim_harness::extend::{Level, RULES, TURN};
use sessim_wire::text::Origin;
use sessim_world::units;

pub(super) const PROMPTS_MAX: usize = 200;

/// The keys of one prompt. A check that has no `steps` holds them itself.
pub(super) const ASK_KEYS: [&str; 6] = ["session", "remembered", "prompt", "reply", "turn", "with"];
/// The keys of a [`WrittenTwist`], which a prompt may hold itself.
pub(super) const TWIST_KEYS: [&str; 12] = [
    "like", "needs", "script", "faults", "before", "after", "around", "outcome", "shows", "hides", "allows",
    "judges",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Check {
    pub id: String,
    #[serde(default = "must")]
    pub level: Level,
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub harm: String,
    pub rests_on: Option<String>,
    /// The bug that it finds, by its name in fixes.yaml. The tests give a reference host that bug.
    pub exposes: Option<String>,
    #[serde(default)]
    pub provider: Conduct,
    /// The checks that a generated one was mixed from.
    #[serde(default)]
    pub mixed_from: Vec<String>,
    /// How `explore` may mix it with others.
    pub mix: Option<Mix>,
    pub host: Option<HostKind>,
    /// The least `--timeout` that gives a sound host time to pass.
    #[serde(default, deserialize_with = "units::duration")]
    pub takes: Duration,
    /// Whether a sound host may first wait out a grace period of its own.
    #[serde(default)]
    pub graced: bool,
    /// The host's stdout is a pipe that is read slowly, and not a file.
    #[serde(default)]
    pub piped: bool,
    pub leftovers: Option<Leftovers>,
    /// Its turns are from a log, so the same text may be in several places.
    #[serde(default)]
    pub imported: bool,
    /// For the rules that have a `chance`.
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub steps: Vec<Value>,
    /// The prompt of a check that has no steps.
    #[serde(skip)]
    pub ask: Map<String, Value>,
    #[serde(skip)]
    pub origin: Option<Origin>,
    #[serde(skip)]
    pub file: String,
}

fn must() -> Level {
    Level::Must
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Conduct {
    #[default]
    WithinItsRights,
    Broken,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Mix {
    /// Its `reply` may be a part of any reply.
    Text,
    /// Its `prompt` may be a part of any prompt.
    Prompt,
    /// Its faults may join any turn, and each other.
    Aside,
    /// Its faults may join a turn that calls a tool, but not each other.
    Permission,
    /// It may end any turn.
    Ending,
}

/// The hosts that a check is for, if not all.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum HostKind {
    Daemon,
    /// It is about the process's signals or its other instances, which a library leaves to its caller.
    Application,
    /// For all, but a library has done its part once the reply is printed.
    ApplicationExits,
}

/// Whether processes left running fail the check. By default they do only if the host left none after a plain turn.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Leftovers {
    Judged,
    Allowed,
    /// Judged if the host killed the provider, which could then not end its children itself.
    AfterAKill,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum WrittenStep {
    /// Sends a prompt, then finishes.
    Ask(Map<String, Value>),
    /// Sends a prompt, and goes on once the provider has stalled or paused at `cue`.
    Start(Map<String, Value>),
    Cancel,
    StopHost(StopSignal),
    KillProvider,
    ForgetSessions,
    /// Ends stalls and pauses, and waits for every prompt.
    Finish,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum StopSignal {
    Term,
    Kill,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenAsk {
    pub session: Option<String>,
    #[serde(default)]
    pub remembered: bool,
    pub prompt: Option<Value>,
    pub reply: Option<Value>,
    pub turn: Option<Value>,
    /// More twists: each is the id of a check that has one, or is written out.
    #[serde(default)]
    pub with: Vec<Value>,
}

/// A *twist*: one thing that the provider does in a turn, such as dying, and what the host must then do.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenTwist {
    /// The check that explains it.
    pub like: Option<String>,
    /// Words that limit the protocols and the hosts that it applies to.
    #[serde(default)]
    pub needs: Value,
    #[serde(default)]
    pub script: Map<String, Value>,
    #[serde(default)]
    pub faults: Value,
    /// Actions for the start of the turn, for its end, or for both.
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub around: Option<Value>,
    #[serde(default)]
    pub outcome: Ending,
    /// Text that the host must print, and text that it must not pass off as the reply.
    pub shows: Option<String>,
    #[serde(default)]
    pub hides: Vec<String>,
    #[serde(default)]
    pub allows: Vec<Allowance>,
    #[serde(default)]
    pub judges: Vec<Habit>,
}

/// How the host's command must end. Where several apply to one prompt, the last in this list holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    /// Status 0, with the whole reply.
    #[default]
    Reply,
    /// That, or a failure if the prompt never reached the model.
    ReplyOrRefusal,
    ReplyOrFailure,
    /// A failure, or a word to say that the reply is not whole.
    CutShort,
    Failure,
    /// Any way, once the model has been stopped.
    Stopped,
    Any,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Allowance {
    Resending,
    NoAnswer,
}

/// A fault that a host may show in every turn. One check reports it, and the others look past it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Habit {
    RepeatsTheReply,
    RepeatsThePrompt,
    EchoesThePrompt,
}

/// What a file of one check may hold, for `explain` and editors.
pub fn file_form() -> Form {
    let twist = Form::of::<WrittenTwist>().with("faults", RULES).with("script", "{ ... }");
    let prompt = Form::of::<WrittenAsk>().or(twist).with("turn", TURN);
    let step = Form::of::<WrittenStep>().with("ask", prompt.clone()).with("start", prompt.clone());
    let check = Form::of::<Check>().or(prompt).with("steps", Form::list(step));
    check.with("format", "number").with("protocol", Form::words(super::protocol::PROTOCOL_NAMES))
}

/// Moves the entries with these keys to a map of their own.
pub(super) fn take_keys(map: &mut Map<String, Value>, keys: &[&str]) -> Map<String, Value> {
    keys.iter().filter_map(|key| map.shift_remove_entry(*key)).collect()
}
