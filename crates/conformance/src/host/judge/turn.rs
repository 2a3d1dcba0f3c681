//! The five rules, for one prompt.

use std::collections::BTreeSet;

use serde_json::Value;
use sessim_wire::template::parts;
use sessim_world::units::show_duration;

use super::crash::crash;
use super::habits::ends;
use super::printed::Printed;
use super::{Observed, Rule, Ruling, excerpt, quote};
use crate::host::check::{Allowance, Ending, Habit, HostKind};
use crate::host::evidence::{Call, Disturbance};
use crate::host::plan::{ASIDE, Ask, FOREIGN_TEXT, Twist};

/// A host that exits 0 may still say that a reply is not whole, with one of these.
const SIGNS_OF_A_CUT: [&str; 23] = [
    "partial",
    "early",
    "unfinished",
    "not finish",
    "not complete",
    "n't finish",
    "cut.",
    "cut]",
    "cut)",
    "abort",
    "cancel",
    "cut ",
    "filter",
    "incomplete",
    "interrupt",
    "length",
    "limit",
    "max_",
    "max-",
    "maximum",
    "refus",
    "stopped",
    "truncat",
];

/// A shorter reply may also turn up in a label or a footer.
const DISTINCT_LENGTH: usize = 8;

pub(super) struct Turn<'a> {
    observed: Observed<'a>,
    at: usize,
    ask: &'a Ask,
    call: &'a Call,
    printed: Printed<'a>,
    /// The twists that took effect.
    twists: Vec<&'a Twist>,
    was_heard: bool,
}

impl<'a> Turn<'a> {
    pub fn new(observed: Observed<'a>, at: usize) -> Self {
        let (ask, evidence) = (&observed.plan.asks[at], observed.evidence);
        let took_effect = |twist: &&Twist| {
            twist.faults.iter().all(|fault| fault.optional || evidence.firing(&fault.name).is_some())
        };
        let (call, twists) = (&evidence.calls[at], ask.twists.iter().filter(took_effect).collect());
        let (printed, was_heard) = (Printed::new(&call.run.stdout), evidence.was_heard(&ask.question));
        Self { observed, at, ask, call, printed, twists, was_heard }
    }

    pub fn judge(&self, ruling: &mut Ruling) {
        let (at, run, wanted) = (Some(self.at), &self.call.run, self.ending());
        if self.is_refused_by_the_command_line() {
            ruling.excuse = Some("the host refuses such a prompt before it reaches the provider".into());
            return;
        }
        ruling.judge(Rule::Live, at, self.hang(wanted).into_iter().chain(self.wrong_answers()));
        ruling.judge(Rule::Faithful, at, self.changed_prompt());
        if self.ask.session.is_some() {
            ruling.judge(Rule::Apart, at, self.leak());
        }
        match self.earlier_prompts() {
            earlier if earlier.is_empty() => {}
            _ if !self.was_heard => ruling.excuse(Rule::Lasting),
            earlier => ruling.judge(Rule::Lasting, at, self.forgotten(&earlier)),
        }
        let Some(status) = run.status else { return };
        let crash =
            crash(run, &self.observed.providers_signals()).map(|how| format!("the host crashed: {how}"));
        match self.call.disturbance {
            None => {}
            // The cancel may itself be a signal.
            Some(Disturbance::Cancelled) if status.code().is_some() => {
                return ruling.judge(Rule::Honest, at, crash);
            }
            Some(Disturbance::HostStopped) if self.observed.host.is_daemon() && status.success() => {
                return ruling.judge(
                    Rule::Honest,
                    at,
                    self.changed_reply().filter(|_| !self.tells_of_a_cut()),
                );
            }
            Some(_) => return ruling.excuse(Rule::Honest),
        }
        let dishonesty = crash.or_else(|| self.false_success(wanted));
        let is_honest = dishonesty.is_none();
        ruling.judge(Rule::Honest, at, dishonesty.into_iter().chain(self.unshown()));
        match (status.success(), wanted) {
            _ if !is_honest => {}
            (true, Ending::Reply | Ending::ReplyOrRefusal | Ending::ReplyOrFailure) => {
                let rule = if wanted == Ending::ReplyOrFailure { Rule::Honest } else { Rule::Faithful };
                ruling.judge(rule, at, self.changed_reply());
                self.judge_other_text(ruling);
            }
            (false, Ending::Reply | Ending::ReplyOrRefusal) if self.was_heard || wanted == Ending::Reply => {
                let said = match run.stderr.trim() {
                    "" => String::new(),
                    said => format!("; its stderr: {:?}", excerpt(said, 200)),
                };
                let (rule, what) = match self.was_heard {
                    true => (Rule::Faithful, "the turn succeeded"),
                    false if self.at > 0 => (Rule::Lasting, "the provider was in order"),
                    false => (Rule::Faithful, "the provider was in order"),
                };
                ruling.judge(rule, at, [format!("{what}, but the host ended with {status}{said}")]);
            }
            _ => ruling.excuse(Rule::Faithful),
        }
    }

    /// How the command must end, given what really happened.
    fn ending(&self) -> Ending {
        let fired = |twist: &'a Twist| {
            twist.faults.iter().filter(|it| self.observed.evidence.firing(&it.name).is_some())
        };
        let of_twist = |twist: &'a Twist| {
            let is_whole = self.twists.iter().any(|whole| std::ptr::eq(*whole, twist));
            let own = match is_whole {
                true => twist.outcome,
                false if fired(twist).next().is_some() => twist.outcome.min(Ending::ReplyOrFailure),
                false => Ending::Reply,
            };
            fired(twist).map(|fault| fault.outcome).fold(own, Ending::max)
        };
        let least = if self.may_find_its_thread_gone() { Ending::ReplyOrRefusal } else { Ending::Reply };
        self.ask.twists.iter().map(of_twist).fold(least, Ending::max)
    }

    /// A host may fail once to say that the provider has no record of the session.
    fn may_find_its_thread_gone(&self) -> bool {
        let earlier = Vec::from_iter(
            self.others().filter(|(at, ask)| *at < self.at && ask.session == self.ask.session),
        );
        let Some(&(at, previous)) = earlier.last().filter(|_| self.observed.host.has_sessions()) else {
            return false;
        };
        let is_stored = |(_, ask): &(usize, &Ask)| {
            ask.epoch == self.ask.epoch && self.observed.evidence.was_heard(&ask.question)
        };
        let was_hit = previous.twists.iter().any(|twist| twist.outcome != Ending::Reply);
        !earlier.iter().any(is_stored)
            && (previous.epoch != self.ask.epoch
                || was_hit
                || self.observed.evidence.calls[at].disturbance.is_some())
    }

    /// The other prompts that were sent, each with its place.
    fn others(&self) -> impl Iterator<Item = (usize, &'a Ask)> {
        let sent = self.observed.plan.asks.iter().enumerate().take(self.observed.evidence.calls.len());
        sent.filter(|(at, _)| *at != self.at)
    }

    /// A prompt that starts with a dash, say, may be an error of usage to the host itself.
    fn is_refused_by_the_command_line(&self) -> bool {
        let holds_it = |value: &Value| {
            parts(value).filter_map(Value::as_str).any(|text| text.contains(&self.ask.question))
        };
        let entries = &self.observed.evidence.journal[self.call.entries.clone()];
        self.ask.prompt != self.ask.question
            && self.ending() == Ending::Reply
            && self.call.run.status.is_some_and(|status| !status.success())
            && crash(&self.call.run, &[]).is_none()
            && !self.was_heard
            && !entries.iter().any(|entry| holds_it(&entry.json) || holds_it(entry.detail("command")))
    }

    fn hang(&self, wanted: Ending) -> Option<String> {
        let has_done_its_part = self.observed.host.commands.library
            && self.observed.check.host == Some(HostKind::ApplicationExits)
            && self.printed.copies(&self.ask.reply) > 0;
        match self.call.run.status {
            // The run ended for another reason before this one had had its time.
            None if self.call.allowed.is_zero() || has_done_its_part => None,
            _ if wanted == Ending::Stopped && !self.call.stopped => {
                Some("the provider was never told to stop".into())
            }
            None => Some(format!("the host was still running after {}", show_duration(self.call.allowed))),
            Some(_) => None,
        }
    }

    fn wrong_answers(&self) -> BTreeSet<String> {
        let fired = self.ask.faults().filter(|fault| self.observed.evidence.firing(&fault.name).is_some());
        fired.filter_map(|fault| fault.wrong.clone()).collect()
    }

    fn counts(&self, habit: Habit) -> bool {
        !self.observed.habits.bad.contains(&habit)
            || self.twists.iter().any(|twist| twist.judges.contains(&habit))
    }

    /// A host may add to the prompt, and quote it elsewhere, say to get a title.
    fn changed_prompt(&self) -> Option<String> {
        let (Ask { prompt, question, .. }, evidence) = (self.ask, self.observed.evidence);
        let told = Vec::from_iter(evidence.conversations.iter().filter_map(|messages| messages.last()));
        if !self.was_heard {
            let instead = told.last().map_or("nothing".into(), |text| quote(text));
            let is_claimed = self.call.run.succeeded() && self.ending() <= Ending::ReplyOrFailure;
            return is_claimed
                .then(|| format!("the model never got the prompt {}; it got {instead}", quote(prompt)));
        }
        let carriers =
            Vec::from_iter(evidence.conversations.iter().flatten().filter(|text| text.contains(question)));
        let escaped = Value::from(prompt.trim()).to_string();
        let is_whole =
            |text: &&String| text.contains(prompt.trim()) || text.contains(&escaped[1..escaped.len() - 1]);
        if !carriers.iter().any(is_whole) {
            return Some(format!(
                "the prompt was changed: the user wrote {}, and the model got {}",
                quote(prompt),
                quote(carriers[0])
            ));
        }
        let mut seen = BTreeSet::new();
        let is_latest = |text: &&&String| {
            text.contains(question)
                && !self.others().any(|(at, ask)| at > self.at && text.contains(&ask.question))
        };
        let is_resent = told.iter().filter(is_latest).any(|text| !seen.insert(text))
            && !self.ask.may_be_retried
            && !self.twists.iter().any(|twist| twist.allows.contains(&Allowance::Resending));
        let is_doubled = carriers[0].matches(question).count() > 1 && self.counts(Habit::RepeatsThePrompt);
        (is_resent || is_doubled).then(|| "the prompt was sent twice".into())
    }

    /// A log of the provider's messages, which is JSON, tells the user nothing.
    fn tells_of_a_cut(&self) -> bool {
        let (run, habits) = (&self.call.run, self.observed.habits);
        let remarks = run.stderr.lines().filter(|line| !line.contains("\":"));
        let said = Vec::from_iter(remarks.chain([run.stdout.as_str()])).join("\n").to_lowercase();
        let reply = self.ask.reply.to_lowercase();
        let is_news = |sign: &&str| !habits.usual_output.contains(sign) && !reply.contains(sign);
        SIGNS_OF_A_CUT.into_iter().filter(is_news).any(|sign| said.contains(sign))
    }

    fn false_success(&self, wanted: Ending) -> Option<String> {
        match wanted {
            _ if !self.call.run.succeeded() => None,
            Ending::Failure if !self.has_recovered() => Some("the turn failed, but the host exited 0".into()),
            Ending::CutShort if !self.tells_of_a_cut() => {
                Some("the turn was cut short, but the host exited 0 without a word".into())
            }
            _ => None,
        }
    }

    /// A host may start a dead provider again, and read the finished reply from its history.
    fn has_recovered(&self) -> bool {
        let evidence = self.observed.evidence;
        let entries = &evidence.journal[self.call.entries.clone()];
        self.ask.may_cut_off_the_provider()
            && entries.iter().skip_while(|entry| !entry.is("exit")).any(|entry| entry.is("launch"))
            && self.printed.copies(&self.ask.reply) > 0
    }

    fn unshown(&self) -> Option<String> {
        let runs = || self.observed.evidence.daemon.iter().chain([&self.call.run]);
        let is_shown =
            |text: &&String| runs().any(|run| run.stdout.contains(*text) || run.stderr.contains(*text));
        let missing =
            self.twists.iter().filter_map(|twist| twist.shows.as_ref()).find(|text| !is_shown(text))?;
        Some(format!("the host never showed {}", quote(missing)))
    }

    /// The prompts of this session that were open with this one.
    fn companions(&self) -> impl Iterator<Item = (usize, &'a Ask)> {
        self.others().filter(|(_, ask)| ask.group == self.ask.group && ask.session == self.ask.session)
    }

    fn changed_reply(&self) -> Option<String> {
        let (reply, stdout) = (&self.ask.reply, &self.call.run.stdout);
        if reply.trim().is_empty() {
            return None;
        }
        // A provider may fold a prompt into the running turn, which then has one last message for both.
        let is_folded = |(at, later): (usize, &Ask)| {
            let its_own = Printed::new(&self.observed.evidence.calls[at].run.stdout);
            at > self.at && self.printed.copies(&later.reply) > 0 && its_own.copies(&later.reply) > 0
        };
        let copies = self.printed.copies(reply);
        if copies == 0 {
            let missing = format!(
                "the host exited 0 without the whole reply: expected {}, got {}",
                quote(reply),
                quote(stdout)
            );
            return (!self.companions().any(is_folded)).then_some(missing);
        }
        if reply.len() < DISTINCT_LENGTH {
            return None;
        }
        let (usual, other_text) = (self.observed.habits.copies, Printed::new(&self.ask.other_text));
        if other_text.copies(reply) > 0 {
            return None;
        }
        if copies > if self.counts(Habit::RepeatsTheReply) { 1 } else { usual } {
            return Some(format!("the host printed the reply {copies} times"));
        }
        let all_said =
            self.companions().map(|(_, ask)| &ask.reply).chain(&self.ask.earlier_messages).chain([reply]);
        let all_said = String::from_iter(all_said.map(String::as_str));
        let all_said = Printed::new(&all_said);
        let mut ends = ends(reply).filter(|end| other_text.copies(end) == 0);
        let repeated = ends.find(|end| self.printed.copies(end) > usual * all_said.copies(end))?;
        Some(format!("a part of the reply, {}, was printed again: {}", quote(repeated), quote(stdout)))
    }

    fn judge_other_text(&self, ruling: &mut Ruling) {
        let ask = self.ask;
        let replies =
            self.companions().map(|(_, ask)| &ask.reply).chain(&ask.earlier_messages).chain([&ask.reply]);
        let replies = Vec::from_iter(replies.map(String::as_str));
        let is_stale = |(_, other): &(usize, &Ask)| other.group < ask.group && other.session == ask.session;
        let stale = Vec::from_iter(self.others().filter(is_stale).map(|(_, other)| other.answer.as_str()));
        let hidden = self.twists.iter().flat_map(|twist| &twist.hides).chain(&ask.thoughts);
        let others = [ASIDE, FOREIGN_TEXT, &ask.question].into_iter().chain(hidden.map(String::as_str));
        let others = Vec::from_iter(others.chain(stale.iter().copied()));
        let passed_off =
            BTreeSet::from_iter(self.printed.passed_off(&replies, &others, &self.observed.habits.label));
        for text in passed_off {
            let (rule, what) = match text {
                FOREIGN_TEXT => (Rule::Apart, "another session's text"),
                _ if text == ask.question && !self.counts(Habit::EchoesThePrompt) => continue,
                _ if text == ask.question => (Rule::Faithful, "the user's own prompt"),
                _ if stale.contains(&text) => (Rule::Faithful, "the answer to an earlier prompt"),
                _ => (Rule::Faithful, "text that is no part of it"),
            };
            ruling.judge(rule, Some(self.at), [format!("the reply holds {what}, {}", quote(text))]);
        }
    }

    fn leak(&self) -> Option<String> {
        let evidence = self.observed.evidence;
        self.others().filter(|(_, other)| other.session != self.ask.session).find_map(|(at, other)| {
            let session = other.session.as_deref().unwrap_or_default();
            let shares_a_thread = at < self.at
                && evidence
                    .conversations_with(&self.ask.question)
                    .flatten()
                    .any(|text| text.contains(&other.question));
            match [&other.answer, &other.question].into_iter().find(|text| self.printed.copies(text) > 0) {
                Some(text) => Some(format!("the user got {}, from the session {session}", quote(text))),
                None => shares_a_thread
                    .then(|| format!("the model got it in the conversation of the session {session}")),
            }
        })
    }

    /// The latest prompts that this session has had answered.
    fn earlier_prompts(&self) -> Vec<&'a Ask> {
        let (ask, evidence) = (self.ask, self.observed.evidence);
        let is_kept = |(at, other): &(usize, &Ask)| {
            // Two commands that resume one session at once make branches, of which the provider keeps one.
            // Whether the host or its caller must prevent that is open, so it counts only where the check says so.
            let has_rival = || {
                self.others().any(|(third, it)| {
                    third != *at && (it.group, &it.session) == (other.group, &other.session)
                })
            };
            ask.session.is_some()
                && (&other.session, other.epoch) == (&ask.session, ask.epoch)
                && other.group < ask.group
                && (other.remembered
                    || (evidence.calls[*at].run.succeeded() && evidence.calls[*at].disturbance.is_none()))
                && evidence.was_heard(&other.question)
                && (self.observed.host.is_daemon() || other.remembered || !has_rival())
        };
        let kept = Vec::from_iter(self.others().filter(is_kept).map(|(_, other)| other));
        let latest = kept.last().map(|other| other.group);
        kept.into_iter().filter(|other| Some(other.group) == latest).collect()
    }

    fn forgotten(&self, earlier: &[&Ask]) -> Option<String> {
        let conversation = || self.observed.evidence.conversations_with(&self.ask.question).flatten();
        let lost = earlier.iter().find(|other| !conversation().any(|text| text.contains(&other.question)))?;
        Some(format!(
            "the model got it in a conversation that lacks the session's earlier prompt {}",
            quote(&lost.question)
        ))
    }
}
