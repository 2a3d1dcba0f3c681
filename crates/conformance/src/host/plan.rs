//! A check in one protocol's terms: what to do, what the provider will do, and what must come of it.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sessim_fakes::turn::{Act, Turn};
use sessim_wire::rules::{Rule, items};
use sessim_wire::template::{Variables, as_text, generate, parts, references, with_words};
use sessim_wire::text::{Origin, Problem, typed};

use super::check::{
    Allowance, Check, Conduct, Ending, Habit, PROMPTS_MAX, StopSignal, TWIST_KEYS, WrittenAsk, WrittenStep,
    WrittenTwist, take_keys,
};
use super::envelope;
use super::protocol::Protocol;
use crate::install::Script;

/// The words that every protocol has.
pub(super) const OWN_WORDS: [&str; 6] = ["question", "answer", "reply", "aside", "foreign-text", "serial"];

/// What the provider says that is not the reply: within the turn, and in another session.
pub(super) const ASIDE: &str = "This is no part of the answer.";
pub(super) const FOREIGN_TEXT: &str = "Meant for someone else.";

/// Each prompt has a question and an answer of its own, so that any text can be traced to its prompt.
/// Later prompts number these.
const THINGS: [(&str, &str); 16] = [
    ("kettle", "on the third shelf"),
    ("teapot", "by the window"),
    ("ladder", "behind the shed"),
    ("hammer", "in the red box"),
    ("candle", "under the stairs"),
    ("basket", "near the door"),
    ("mirror", "above the sink"),
    ("pillow", "on the green sofa"),
    ("bucket", "out in the yard"),
    ("pencil", "inside the drawer"),
    ("carpet", "up in the attic"),
    ("violin", "beside the piano"),
    ("kayak", "down at the lake"),
    ("wallet", "in the blue coat"),
    ("shovel", "against the fence"),
    ("lantern", "on the back porch"),
];

pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub asks: Vec<Ask>,
    /// The keys of the fake's script, but for its turns.
    script: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// Sends the prompt with this place in `asks`.
    Send(usize),
    /// Waits until the provider has stalled or paused in that prompt's turn.
    AwaitCue(usize),
    Cancel,
    StopHost(StopSignal),
    KillProvider,
    ForgetSessions,
    Finish,
}

/// One prompt.
pub(super) struct Ask {
    pub session: Option<String>,
    /// Whether the session must go on from it even if its turn fails, or overlaps with another.
    pub remembered: bool,
    /// The parts of the prompt and of the usual reply that no other prompt has.
    pub question: String,
    pub answer: String,
    pub prompt: String,
    /// The model's acts.
    pub turn: Value,
    /// The turn's last message, which a host must show, and its earlier ones, which it may.
    pub reply: String,
    pub earlier_messages: Vec<String>,
    pub thoughts: Vec<String>,
    /// All else in an imported turn that a host may show, which may quote the reply.
    pub other_text: String,
    /// The model refuses it before any tool has run, so sending it again does no harm.
    pub may_be_retried: bool,
    /// The protocol's setup, the prompt's own twist, then those of `with`.
    pub twists: Vec<Twist>,
    /// Prompts with the same number are open at once.
    pub group: usize,
    /// How often the provider has forgotten its sessions before it.
    pub epoch: usize,
    /// It only shows that the host still works.
    pub is_follow_up: bool,
}

pub(super) struct Twist {
    pub like: Option<String>,
    /// Whether this twist is what the check is about. If so, its faults must fire.
    pub is_own: bool,
    pub conduct: Conduct,
    /// The words that it needs.
    pub needs: Vec<String>,
    pub faults: Vec<Fault>,
    pub outcome: Ending,
    pub shows: Option<String>,
    pub hides: Vec<String>,
    pub allows: Vec<Allowance>,
    pub judges: Vec<Habit>,
}

pub(super) struct Fault {
    /// What the journal calls it.
    pub name: String,
    pub rule: Value,
    /// It need not fire for its twist to count.
    pub optional: bool,
    /// Why a sound host may give it no chance to fire.
    pub excuse: Option<String>,
    /// What the host did wrong, if this fires.
    pub wrong: Option<String>,
    /// How the command must end, if this fires.
    pub outcome: Ending,
}

/// The keys that a check's rules have besides a rule's own.
#[derive(Deserialize)]
struct Judging {
    #[serde(default)]
    optional: bool,
    wrong: Option<String>,
    #[serde(default)]
    outcome: Ending,
}

type Find<'a> = &'a dyn Fn(&str) -> Option<&'a Check>;

impl Plan {
    /// `find` gives the checks that `with` names.
    pub fn of<'a>(check: &'a Check, protocol: &'a Protocol, find: Find<'a>) -> Result<Self, Problem> {
        let origin = check.origin.clone().expect("the catalog gives each check its place");
        let mut planner = Planner::new(check, protocol, find);
        if check.steps.is_empty() {
            planner.send(check.ask.clone(), &origin)?;
        }
        for (at, step) in check.steps.iter().enumerate() {
            let origin = origin.child("steps").child(at);
            let step = match typed(step).map_err(|misfit| misfit.problem(&origin, "a step"))? {
                WrittenStep::Ask(ask) => planner.send(ask, &origin.child("ask")).map(|_| Step::Finish)?,
                WrittenStep::Start(ask) => Step::AwaitCue(planner.send(ask, &origin.child("start"))?),
                _ if planner.plan.asks.is_empty() => return Err(origin.problem("the first step is a prompt")),
                WrittenStep::Cancel => Step::Cancel,
                WrittenStep::StopHost(signal) => Step::StopHost(signal),
                WrittenStep::KillProvider => Step::KillProvider,
                WrittenStep::ForgetSessions => Step::ForgetSessions,
                WrittenStep::Finish => Step::Finish,
            };
            planner.plan.steps.push(step);
        }
        if planner.plan.steps.last() != Some(&Step::Finish) {
            planner.plan.steps.push(Step::Finish);
        }
        Ok(planner.plan)
    }

    /// Adds a plain prompt at the end, if there is a question left for it.
    pub fn follow_up(&mut self, check: &Check, protocol: &Protocol) {
        let mut planner = Planner::new(check, protocol, &|_| None);
        std::mem::swap(self, &mut planner.plan);
        if let Some(at) = check.origin.as_ref().and_then(|origin| planner.send(Map::new(), origin).ok()) {
            planner.plan.asks[at].is_follow_up = true;
            planner.plan.steps.push(Step::Finish);
        }
        *self = planner.plan;
    }

    /// Adds a rule for each word that a host may not use, named by that word.
    pub fn probe(&mut self, protocol: &Protocol) {
        self.asks[0].twists[0].faults.extend(protocol.unused.keys().flat_map(|word| {
            let mut rule = json!({ "name": word, "on": protocol.words[word], "times": 1, "do": [] });
            keep_names_apart(&mut rule, 0);
            envelope::reworded(&rule).into_iter().chain([rule]).map(|rule| Fault {
                name: word.clone(),
                rule,
                optional: true,
                excuse: None,
                wrong: None,
                outcome: Ending::Reply,
            })
        }));
    }

    /// Rewords every rule for a host whose events come in envelopes.
    pub fn envelop_events(&mut self) {
        let twists = self.asks.iter_mut().flat_map(|ask| &mut ask.twists);
        for fault in twists.flat_map(|twist| &mut twist.faults) {
            if let Some(rule) = envelope::reworded(&fault.rule) {
                fault.rule = rule;
            }
        }
    }

    /// Whether a rule, other than the protocol's setup, is about events.
    pub fn touches_events(&self) -> bool {
        let twists = self.asks.iter().flat_map(|ask| &ask.twists[1..]);
        twists.flat_map(|twist| &twist.faults).any(|fault| envelope::reworded(&fault.rule).is_some())
    }

    pub fn script(&self) -> Value {
        let mut script = Value::Object(self.script.clone());
        // The latest comes first, since a host may send the whole conversation with each prompt.
        script["turns"] =
            self.asks.iter().rev().map(|ask| json!({ "when": ask.question, "do": ask.turn })).collect();
        script
    }

    pub fn names_sessions(&self) -> bool {
        self.asks.iter().any(|ask| ask.session.is_some())
    }
}

impl Ask {
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.twists.iter().flat_map(|twist| &twist.faults)
    }

    /// Whether a fault may end the provider, or a way to it.
    pub fn may_cut_off_the_provider(&self) -> bool {
        let mut actions = self.faults().flat_map(|fault| parts(&fault.rule["do"]));
        actions.any(|action| ["kill", "exit", "close"].iter().any(|name| action.get(name).is_some()))
    }
}

/// The name of the pause at which the prompt with this place waits for the next step.
pub(super) fn cue(ask: usize) -> String {
    format!("cue-{ask}")
}

/// A launch may serve many prompts, and what one has saved or released must not count for the next.
fn keep_names_apart(rule: &mut Value, ask: usize) {
    match rule {
        Value::Array(items) => items.iter_mut().for_each(|item| keep_names_apart(item, ask)),
        Value::Object(map) => map.iter_mut().for_each(|(key, value)| match value {
            Value::String(name) if ["$save", "$saved", "pause", "release"].contains(&key.as_str()) => {
                *name = format!("{name}-{ask}");
            }
            _ => keep_names_apart(value, ask),
        }),
        _ => {}
    }
}

struct Planner<'a> {
    check: &'a Check,
    protocol: &'a Protocol,
    find: Find<'a>,
    words: Variables,
    plan: Plan,
}

impl<'a> Planner<'a> {
    fn new(check: &'a Check, protocol: &'a Protocol, find: Find<'a>) -> Self {
        let mut words = protocol.words.clone();
        words.extend(
            [("aside", ASIDE), ("foreign-text", FOREIGN_TEXT)].map(|(word, text)| (word.into(), text.into())),
        );
        let mut script = protocol.script.clone();
        script.insert("seed".into(), check.seed.into());
        Self { check, protocol, find, words, plan: Plan { steps: Vec::new(), asks: Vec::new(), script } }
    }

    fn fill(&self, value: &Value, origin: &Origin) -> Result<Value, Problem> {
        with_words(value, &self.words)
            .ok_or_else(|| origin.problem("a word here has no meaning in this place"))
    }

    fn generate(&self, value: &Value, origin: &Origin) -> Result<Value, Problem> {
        generate(&self.fill(value, origin)?).map_err(|cause| origin.problem(cause))
    }

    /// Adds a prompt, and gives its place.
    fn send(&mut self, mut written: Map<String, Value>, origin: &Origin) -> Result<usize, Problem> {
        let at = self.plan.asks.len();
        if at == PROMPTS_MAX {
            return Err(origin.problem(format!("a check has at most {PROMPTS_MAX} prompts")));
        }
        let (thing, place) = THINGS[at % THINGS.len()];
        let thing = if at < THINGS.len() { thing.to_owned() } else { format!("{thing} number {}", at + 1) };
        let (question, answer) = (format!("Where is the {thing}?"), format!("The {thing} is {place}."));
        self.words.extend([("question".into(), json!(question)), ("answer".into(), json!(answer))]);

        let own = take_keys(&mut written, &TWIST_KEYS);
        let written: WrittenAsk =
            typed(&written.into()).map_err(|misfit| misfit.problem(origin, "a prompt"))?;
        let prompt = written.prompt.unwrap_or_else(|| "${question}".into());
        let prompt = as_text(&self.generate(&prompt, &origin.child("prompt"))?);
        if !prompt.contains(&question) {
            return Err(origin
                .child("prompt")
                .problem("a prompt must hold `${question}`, which selects its turn"));
        }
        let reply =
            self.generate(&written.reply.unwrap_or_else(|| "${answer}".into()), &origin.child("reply"))?;
        self.words.insert("reply".into(), as_text(&reply).into());
        let turn = written.turn.unwrap_or_else(|| json!([{ "say": "${reply}" }]));
        let turn = self.generate(&turn, &origin.child("turn"))?;
        let acts =
            Turn::deserialize(&turn).map_err(|error| origin.child("turn").problem(error.to_string()))?.acts;

        let setup = Map::from_iter([("faults".into(), self.protocol.setup.clone().into())]);
        let mut twists = vec![self.twist(setup, Conduct::WithinItsRights, 0, origin)?];
        twists[0].faults.iter_mut().for_each(|fault| fault.optional = true);
        twists.push(Twist { is_own: true, ..self.twist(own, self.check.provider, 1, origin)? });
        for (place, with) in written.with.into_iter().enumerate() {
            let origin = origin.child("with").child(place);
            let id = with.as_str().or(with["like"].as_str()).map(str::to_owned);
            let missing = |id: &str| origin.problem(format!("no check for this protocol has the id {id}"));
            let like = id.as_deref().map(|id| (self.find)(id).ok_or_else(|| missing(id))).transpose()?;
            let keys = match (with, like) {
                (Value::Object(keys), _) => keys,
                (_, Some(like)) if like.steps.is_empty() => take_keys(&mut like.ask.clone(), &TWIST_KEYS),
                _ => return Err(origin.problem("`with` takes a map, or the id of a check that has no steps")),
            };
            let conduct = like.map_or(self.check.provider, |like| like.provider);
            twists.push(Twist { like: id, ..self.twist(keys, conduct, twists.len(), &origin)? });
        }

        let (mut messages, mut thoughts) = texts_of(&acts);
        let other_text = match self.check.imported {
            true => super::imported::other_text(&acts, &prompt, &messages, &mut thoughts),
            false => String::new(),
        };
        let count = |wanted: Step| self.plan.steps.iter().filter(|step| **step == wanted).count();
        let (group, epoch) = (count(Step::Finish), count(Step::ForgetSessions));
        let reply = messages.pop().unwrap_or_default();
        messages.retain(|message| !message.is_empty());
        self.plan.asks.push(Ask {
            session: written.session,
            remembered: written.remembered,
            question,
            answer,
            prompt,
            turn,
            reply,
            earlier_messages: messages,
            thoughts,
            other_text,
            may_be_retried: matches!(acts.last(), Some(Act::Fail(_) | Act::End(_)))
                && !acts.iter().any(Act::is_call),
            twists,
            group,
            epoch,
            is_follow_up: false,
        });
        self.plan.steps.push(Step::Send(at));
        Ok(at)
    }

    /// `place` is its place among the twists of the prompt that is being added.
    fn twist(
        &mut self,
        keys: Map<String, Value>,
        conduct: Conduct,
        place: usize,
        origin: &Origin,
    ) -> Result<Twist, Problem> {
        let mut keys = Value::Object(keys);
        for key in ["script", "outcome"] {
            if let Some(value) = keys.get_mut(key) {
                *value = self.fill(value, &origin.child(key))?;
            }
        }
        let written: WrittenTwist = typed(&keys).map_err(|misfit| misfit.problem(origin, "a twist"))?;
        if !written.script.is_empty() {
            Script::check_keys(&mut written.script.clone().into(), &origin.child("script"))?;
        }
        self.plan.script.extend(written.script);
        let is_bare = |need: &&Value| references(&as_text(need)).next().is_none();
        if let Some(need) = items(&written.needs).iter().find(is_bare) {
            let cause = format!("`needs` takes words, such as \"${{{}}}\"", as_text(need));
            return Err(origin.child("needs").problem(cause));
        }

        // Ids in made-up messages hold this number, so that no two of them collide.
        let serial = 9000 + 100 * self.plan.asks.len() + 2 * place;
        let mut rules = Vec::from_iter(items(&written.faults).iter().map(|rule| (rule.clone(), serial)));
        let around = written.around;
        let before = written.before.or(around.clone());
        rules
            .extend(before.map(|actions| (json!({ "on": "${opening}", "times": 1, "do": actions }), serial)));
        rules.extend(written.after.or(around).map(|actions| {
            (json!({ "on": "${closing}", "after": "${opening}", "times": 1, "do": actions }), serial + 1)
        }));
        // A misspelt rule that must never fire would pass unnoticed, so those are checked here. The protocol's rules
        // come first.
        for (at, (rule, _)) in
            rules.iter().enumerate().filter(|(_, (rule, _))| place > 0 && rule.get("wrong").is_some())
        {
            if let Some((slip, meant)) = self.protocol.slip_in(&json!([rule["on"], rule["after"]])) {
                let cause = format!(
                    "no message has `{slip}`, so this rule could never fire; did you mean `{meant}`?"
                );
                return Err(origin.child("faults").child(at).problem(cause));
            }
        }
        let faults = rules.into_iter().enumerate().map(|(at, (rule, serial))| {
            let name = format!("{}.{place}.{at}", self.plan.asks.len());
            self.fault(rule, name, serial, &origin.child("faults").child(at))
        });
        Ok(Twist {
            like: written.like,
            is_own: false,
            conduct,
            needs: references(&written.needs.to_string()).map(str::to_owned).collect(),
            faults: faults.collect::<Result<_, _>>()?,
            outcome: written.outcome,
            shows: written.shows,
            hides: written.hides,
            allows: written.allows,
            judges: written.judges,
        })
    }

    fn fault(
        &mut self,
        mut rule: Value,
        name: String,
        serial: usize,
        origin: &Origin,
    ) -> Result<Fault, Problem> {
        let keys =
            rule.as_object_mut().ok_or_else(|| origin.problem("a rule is a map with `on` and `do`"))?;
        let judging = take_keys(keys, &["optional", "wrong", "outcome"]).into();
        let Judging { optional, wrong, outcome } =
            typed(&judging).map_err(|misfit| misfit.problem(origin, "a rule"))?;
        keys.entry("do").or_insert(json!([]));
        keys.insert("name".into(), name.clone().into());
        let unused = |key: &&str| self.protocol.unused.get(references(rule[key].as_str()?).next()?).cloned();
        let excuse = ["after", "on"].iter().find_map(unused);
        self.words.insert("serial".into(), serial.into());
        // Filled twice, since what a protocol's word stands for may itself hold a word such as `${question}`.
        let mut rule = self.fill(&self.fill(&rule, origin)?, origin)?;
        // A word may stand for several actions.
        rule["do"] = items(&rule["do"]).iter().flat_map(items).cloned().collect();
        keep_names_apart(&mut rule, self.plan.asks.len());
        <Rule as Deserialize>::deserialize(&rule).map_err(|error| origin.problem(error.to_string()))?;
        Ok(Fault { name, rule, optional: optional || wrong.is_some(), excuse, wrong, outcome })
    }
}

/// A turn's messages, of which the last may be empty, and its thoughts.
fn texts_of(acts: &[Act]) -> (Vec<String>, Vec<String>) {
    let (mut messages, mut thoughts, mut open) = (Vec::new(), Vec::new(), String::new());
    for act in acts {
        match act {
            Act::Say(text) | Act::Stream { text, .. } => open += text,
            Act::Think(thought) => {
                thoughts.push(thought.clone());
                messages.push(std::mem::take(&mut open));
            }
            _ if act.is_call() || *act == Act::Break => messages.push(std::mem::take(&mut open)),
            _ => {}
        }
    }
    messages.push(open);
    (messages, thoughts)
}
