//! Asks the model for one reply, with the real program's retries and its changes of model.

use std::time::Duration;

use serde_json::json;

use super::catalog::{self, model_title};
use super::failures::{self, Notice, is_passing};
use super::messages::{aside, informational, system};
use super::reply::{Draft, Said};
use super::turn::Agent;
use crate::model::{Ask, Failure, Output, Recorded};
use crate::turn::End;

const RETRIES_MAX: u32 = 10;
/// The real program backs off for three minutes in all, which no test can wait for.
const RETRY_DELAY: Duration = Duration::from_millis(10);
/// It gives up at once if it is told to wait for longer.
const RETRY_AFTER_MAX: Duration = Duration::from_secs(60);

/// The id of a message, and the text that it broke off in.
type Partial = (String, String);

pub(super) enum Ended {
    Said(Said),
    /// With the text so far.
    Interrupted(String),
    Failed(Notice),
    TooLong(Notice),
    /// It failed once a block had been shown, so the model is to go on from there.
    Broken(Failure, Partial),
    Recorded(Box<End>),
}

/// What has been tried for one reply.
#[derive(Default)]
struct Tries {
    retries: u32,
    /// Those without a word to the host, each with fewer optional parts of the API.
    quiet_retries: u32,
    /// After an error within a stream, the reply is asked for in one piece. That takes one of the retries.
    is_whole: bool,
    partial: Partial,
}

impl Agent {
    pub async fn request(&self, mut is_retry: bool) -> Ended {
        let mut tries = Tries::default();
        loop {
            let (failure, partial) = match self.attempt(is_retry, &tries).await {
                Ok(ended) => return ended,
                Err(failed) => failed,
            };
            is_retry = true;
            if failure.is_overflow || failure.status == Some(413) {
                return Ended::TooLong(failures::of(&failure, &self.model_id()));
            } else if !tries.is_whole {
                tries.partial = partial;
                tries.is_whole = failure.is_mid_stream && failure.status.is_some();
                if tries.is_whole {
                    continue;
                }
            }
            if !self.prepare_retry(&failure, &mut tries).await {
                let notice = failures::of(&failure, &self.model_id());
                if notice.class == Some("server_error") {
                    self.keep_partial(tries.partial);
                }
                return Ended::Failed(notice);
            }
        }
    }

    /// The error is a failure that left nothing for the host to keep.
    async fn attempt(&self, is_retry: bool, tries: &Tries) -> Result<Ended, (Failure, Partial)> {
        self.session.written().await;
        if self.turn.interruption().is_some() {
            return Ok(Ended::Interrupted(String::new()));
        }
        let ask = Ask::new(self.history.borrow().clone(), self.tools_for_model());
        let mut reply = self.session.model.ask(if is_retry { ask.again() } else { ask });
        let (mut draft, mut held) = (Draft::new(self, None), Vec::new());
        let mut has_noted_plain_mode = tries.quiet_retries < 2;
        loop {
            let Some(output) = self.unless_interrupted(reply.next()).await else {
                return Ok(Ended::Interrupted(draft.interrupt()));
            };
            if !matches!(output, Output::Failed(_)) && !std::mem::replace(&mut has_noted_plain_mode, true) {
                self.note_plain_mode();
            }
            match output {
                Output::Failed(failure) if draft.blocks > 0 && is_passing(&failure) => {
                    let partial = draft.abandon(&failure);
                    return Ok(Ended::Broken(failure, partial));
                }
                Output::Failed(failure) => {
                    let partial = draft.abandon(&failure);
                    return Err((failure, partial));
                }
                Output::Recorded(Recorded::End(end)) => {
                    draft.close_text();
                    draft.interrupt();
                    return Ok(Ended::Recorded(end));
                }
                Output::Done(stop) => {
                    if tries.is_whole {
                        draft = Draft::new(self, Some(stop));
                        held.into_iter().for_each(|output| self.show(&mut draft, output));
                    }
                    let said = draft.finish(stop);
                    self.tell_of_limits();
                    return Ok(Ended::Said(said));
                }
                output if tries.is_whole => held.push(output),
                output => {
                    self.show(&mut draft, output);
                    self.session.written().await;
                }
            }
        }
    }

    fn show(&self, draft: &mut Draft, output: Output) {
        match output {
            Output::Text(delta) => draft.add("text", &delta),
            Output::Thought(delta) => draft.add("thinking", &delta),
            Output::Call(call) => draft.call(call),
            Output::ContextFull => draft.fill_context(),
            Output::Recorded(Recorded::Emit(message)) => self.repeat(&message),
            Output::Recorded(Recorded::Break) => draft.close_text(),
            Output::Done(_) | Output::Failed(_) | Output::Recorded(Recorded::End(_)) => {
                unreachable!("it ends the reply")
            }
        }
    }

    fn note_plain_mode(&self) {
        let words = "Optional API features are off after a refused request. /clear turns them back on.";
        let fields = json!({ "key": "plain-mode", "text": words, "priority": "medium", "color": "warning" });
        self.emit(system("notification", fields));
        self.emit(informational("warning", words));
    }

    fn tell_of_limits(&self) {
        if self.session.launch.login.has_limits() && !self.session.has_told_of_limits.replace(true) {
            let limits = json!({ "status": "allowed", "isUsingOverage": false });
            self.emit(json!({ "type": "rate_limit_event", "rate_limit_info": limits }));
        }
    }

    fn retries_max(&self) -> u32 {
        self.session
            .world
            .var("CLAUDE_CODE_MAX_RETRIES")
            .and_then(|text| text.parse().ok())
            .unwrap_or(RETRIES_MAX)
    }

    /// Says whether there is to be one.
    async fn prepare_retry(&self, failure: &Failure, tries: &mut Tries) -> bool {
        let (model, status) = (self.model_id(), failure.status.unwrap_or_default());
        if !is_passing(failure) {
            let quiet_retries_max = match status {
                _ if tries.is_whole || status == 402 => return false,
                400 | 422 => 3,
                404 => 1,
                _ => 0,
            };
            tries.quiet_retries += 1;
            if tries.quiet_retries <= quiet_retries_max {
                return true;
            }
            tries.quiet_retries = 0;
            let older = catalog::older_model(&self.session.model_choice.borrow(), &model);
            // A model that has answered before is not the cause.
            let older = older.filter(|_| !self.session.used.borrow().contains_key(&model));
            let cause = format!(
                "because {} returned an error that could not be retried ({status} {})",
                model_title(&model),
                failure.message
            );
            return older.inspect(|older| self.fall_back("last_resort", older, &cause)).is_some();
        }
        let spare =
            self.session.launch.flags.value("--fallback-model").and_then(|list| list.split(',').next());
        if let Some(spare) = spare.map(catalog::model_id).filter(|spare| *spare != model)
            && status >= 500
            && (status != 529 || tries.retries >= 2)
        {
            let trigger = if status == 529 { "overloaded" } else { "server_error" };
            self.fall_back(trigger, &spare, &format!("due to high demand for {}", model_title(&model)));
            tries.retries = 0;
            return true;
        }
        tries.retries += 1;
        let retries_max = self.retries_max().saturating_sub(tries.is_whole.into());
        let may_retry =
            tries.retries <= retries_max && failure.retry_after.is_none_or(|it| it <= RETRY_AFTER_MAX);
        if may_retry {
            self.wait_to_retry(failure, tries.retries, retries_max).await;
        }
        may_retry
    }

    fn fall_back(&self, trigger: &str, to: &str, cause: &str) {
        let fields = json!({
            "trigger": trigger, "original_model": self.model_id(), "fallback_model": to,
            "content": format!("Switched to {} {cause}", model_title(to)),
        });
        self.emit(system("model_fallback", fields));
        self.turn.fallback.replace(Some(to.to_owned()));
    }

    async fn wait_to_retry(&self, failure: &Failure, attempt: u32, retries_max: u32) {
        let delay = failure.retry_after.unwrap_or(RETRY_DELAY);
        let mut fields = json!({
            "attempt": attempt, "max_retries": retries_max, "retry_delay_ms": delay.as_millis() as u64,
            "error_status": failure.status,
        });
        if self.subagent.is_none() {
            fields["error"] = failures::class_of_retry(failure).into();
            self.emit(system("api_retry", fields));
        } else {
            fields["error_category"] = failures::class_of_retry(failure).into();
            self.tell_of_retry(Some(fields));
        }
        self.unless_interrupted(self.session.world.sleep(delay)).await;
        self.tell_of_retry(None);
    }

    /// Tells the model to go on with a reply that broke. `count` is how often it has been told.
    pub async fn resume_after(
        &self,
        failure: &Failure,
        partial: Partial,
        count: &mut u32,
    ) -> Result<(), Notice> {
        let is_cut = failure.status.is_none();
        *count += 1;
        if *count > if is_cut { 3 } else { self.retries_max() } {
            self.keep_partial(partial);
            return Err(failures::incomplete(is_cut));
        }
        self.keep(aside("Your response above was cut off mid-stream. Resume directly from where it stops."));
        if !is_cut {
            self.wait_to_retry(&Failure::default(), *count, self.retries_max()).await;
        }
        Ok(())
    }
}
