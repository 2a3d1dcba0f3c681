//! Gets each accepted prompt to the provider at most once, or says why not.

use super::Session;
use super::record::{Delivery, OLD_PROMPTS, Provider, Record};
use super::session::{Live, Locked};
use super::turns::{Accepted, Way};
use crate::store::digest_key;
use crate::wire::Unsent;
use crate::{Error, Result, fail};
use serde::Deserialize;
use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

const STORE_RETRY: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PromptRequest {
    pub session: String,
    text: Option<String>,
    input: Option<Vec<Value>>,
    message: Option<String>,
    agent: Option<String>,
    model: Option<String>,
    #[serde(default)]
    during_turn: DuringTurn,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DuringTurn {
    #[default]
    Steer,
    Wait,
}

impl Session {
    pub(super) async fn prompt(self: &Rc<Self>, request: PromptRequest) -> Result<Value> {
        let (interrupts, _under_way) = (self.interrupts.get(), self.prompts_under_way.enter());
        let input = self.input_of(request.text, request.input)?;
        let locked = self.lock_past_gate().await?;
        // The request that was to make the session has failed, and has left it no options.
        if self.thread().is_none() && self.record.borrow().options.workspace.is_empty() {
            return fail!("no-session", "no session is called {}", self.name);
        }
        let message = match request.message {
            Some(message) => message,
            None => self.unused_message_id().await?,
        };
        if let Some(first) = self.recall(&message).await? {
            self.world().mark("prompt-repeated");
            return self.repeated_outcome(&message, &first);
        }
        let live = self.ensure_open(&locked).await?;
        let mut params = json!({ "threadId": self.thread(), "clientUserMessageId": message });
        params["input"] = input;
        let effort = self.record.borrow().options.effort.clone();
        for (key, value) in [("agent", request.agent), ("model", request.model), ("effort", effort)] {
            if let Some(value) = value {
                params[key] = value.into();
            }
        }
        live.connection.check_fits(&params)?;
        let params = Rc::new(params);
        let waits = live.active_turn().is_some() && request.during_turn == DuringTurn::Wait;
        let queued = self.record.borrow().queue().count();
        if queued >= self.shared.settings.queued_prompts.max(1) {
            return fail!("queue-full", "{queued} prompts are waiting already");
        }
        self.make_room(&locked).await?;
        if waits || queued > 0 {
            self.enqueue(&locked, &message, params).await?;
        } else {
            self.commit(&locked, |record| record.set_delivery(&message, Delivery::Sending)).await?;
            let sent = self.send(&live, &message, params, request.during_turn, interrupts).await;
            self.record_sending(&locked, &message, sent).await?;
        }
        self.send_queued_soon();
        outcome(&message, self.record.borrow().delivery(&message))
    }

    async fn enqueue(&self, locked: &Locked<'_>, message: &str, params: Rc<Value>) -> Result<()> {
        let queue = |record: &mut Record| record.set_delivery(message, Delivery::Queued { params });
        let Err(error) = self.commit(locked, queue).await else { return Ok(()) };
        // The write may have landed all the same. Unless it is undone, the next runtime would send the prompt.
        if self.remember(locked, |_| {}).await {
            return Err(error);
        }
        self.record_sending(locked, message, Err(Unsent { error, maybe_delivered: true })).await
    }

    /// What became of the prompt with this id, however long ago it came.
    async fn recall(&self, message: &str) -> Result<Option<Delivery>> {
        let recent = self.record.borrow().delivery(message).cloned();
        if recent.is_some() || !self.record.borrow().may_have_old_prompts() {
            return Ok(recent);
        }
        self.shared.context.store.get(OLD_PROMPTS, &digest_key(&self.name, message)).await
    }

    async fn unused_message_id(&self) -> Result<String> {
        let mut number = self.record.borrow().prompts_accepted + 1;
        while self.recall(&format!("m{number}")).await?.is_some() {
            number += 1;
        }
        Ok(format!("m{number}"))
    }

    /// Keeps the session's record small, since all of it is written at each change.
    async fn make_room(&self, _: &Locked<'_>) -> Result<()> {
        let kept = self.shared.settings.kept_prompts;
        let Some(oldest) = self.record.borrow().next_to_leave(kept).cloned() else { return Ok(()) };
        let key = digest_key(&self.name, &oldest.message);
        self.shared.context.store.put(OLD_PROMPTS, &key, &oldest.state).await?;
        self.record.borrow_mut().forget(&oldest.message);
        Ok(())
    }

    fn input_of(&self, text: Option<String>, parts: Option<Vec<Value>>) -> Result<Value> {
        let (size, input) = match (text, parts.map(Value::from)) {
            (Some(text), None) => (text.len(), json!([{ "type": "text", "text": text }])),
            (None, Some(parts)) => (parts.to_string().len(), parts),
            _ => return Err(Error::new("bad-request", "prompt: give either `text` or `input`")),
        };
        self.check_size("prompt", size).map(|()| input)
    }

    /// Also says whether the turn is over, or the caller might wait for an end that is past.
    fn repeated_outcome(&self, message: &str, first: &Delivery) -> Result<Value> {
        let mut outcome = outcome(message, Some(first))?;
        if let Some(turn) = outcome["turn"].as_str() {
            let is_open = self.live().is_some_and(|live| live.turns.borrow().is_open(turn));
            outcome["turn_over"] = json!(!is_open);
        }
        Ok(outcome)
    }

    /// Sends a prompt that is recorded as `Sending`.
    async fn send(
        self: &Rc<Self>,
        live: &Rc<Live>,
        message: &str,
        params: Rc<Value>,
        during_turn: DuringTurn,
        interrupts: u64,
    ) -> Result<Delivery, Unsent> {
        let (text, is_empty) = (params["input"][0]["text"].clone(), params["input"][0].is_null());
        let sent = match live.active_turn() {
            None => self.start_turn(live, &params, interrupts).await?,
            Some(turn) if during_turn == DuringTurn::Steer => self.steer(live, &params, turn).await?,
            Some(_) => Delivery::Queued { params },
        };
        // Notifications were held back until the reply, so neither the echo nor the turn's end has been handled.
        if let Delivery::Started { turn } | Delivery::Steered { turn, .. } = &sent
            && !is_empty
        {
            let way = match sent {
                Delivery::Steered { unheard: true, .. } => Way::CodexSteer,
                Delivery::Steered { .. } => Way::ProxySteer,
                _ => Way::Start,
            };
            let accepted = Accepted { message: message.to_owned(), turn: turn.clone(), text, way };
            live.turns.borrow_mut().accepted.push(accepted);
        }
        Ok(sent)
    }

    /// The caller hears first, so that a crash in between tells it twice rather than never.
    async fn record_sending(
        &self,
        locked: &Locked<'_>,
        message: &str,
        sent: Result<Delivery, Unsent>,
    ) -> Result<()> {
        if let Err(Unsent { error, maybe_delivered: true }) = &sent {
            self.report_undelivered(message, &error.message, true);
        }
        self.remember(locked, |record| match &sent {
            Ok(delivery) => record.set_delivery(message, delivery.clone()),
            Err(unsent) if unsent.maybe_delivered => record.set_delivery(message, Delivery::Unknown),
            Err(_) => record.forget(message),
        })
        .await;
        Ok(sent.map(drop)?)
    }

    async fn start_turn(
        self: &Rc<Self>,
        live: &Rc<Live>,
        params: &Value,
        interrupts: u64,
    ) -> Result<Delivery, Unsent> {
        let connection = &live.connection;
        let reply = exchange(live, "turn/start", params.clone()).await?;
        let reply = reply.map_err(|refusal| Unsent {
            error: connection.refused("turn/start", &refusal),
            maybe_delivered: false,
        })?;
        let Some(turn) = reply["turn"]["id"].as_str().map(str::to_owned) else {
            // A turn may be running that we could neither follow nor interrupt.
            let error = connection.fail(Error::new("bad-reply", "the reply to turn/start names no turn"));
            return Err(Unsent { error, maybe_delivered: true });
        };
        self.turn_started(live, &turn);
        if self.interrupts.get() != interrupts {
            self.world().mark("interrupt-before-turn-id");
            let (session, live, turn) = (self.clone(), live.clone(), turn.clone());
            // If it fails, the connection has failed, and that ends the turn.
            self.in_background(async move { drop(session.interrupt_turn(&live, &turn).await) });
        }
        Ok(Delivery::Started { turn })
    }

    async fn steer(&self, live: &Live, params: &Rc<Value>, turn: String) -> Result<Delivery, Unsent> {
        let mut steering = Value::clone(params);
        steering["expectedTurnId"] = json!(turn);
        Ok(match exchange(live, "turn/steer", steering).await? {
            Ok(reply) => Delivery::Steered {
                turn: reply["turnId"].as_str().map_or(turn, str::to_owned),
                // A message with no parts is never echoed.
                unheard: self.record.borrow().options.provider == Provider::Codex
                    && !params["input"][0].is_null(),
            },
            // Most likely the turn has just ended. Either way the prompt gets the next one.
            Err(_) => {
                self.world().mark("steer-refused");
                Delivery::Queued { params: params.clone() }
            }
        })
    }

    pub(super) fn send_queued_soon(self: &Rc<Self>) {
        if self.record.borrow().queue().next().is_some() {
            self.in_background(self.clone().send_queued());
        }
    }

    async fn send_queued(self: Rc<Self>) {
        let locked = self.lock_in_background().await;
        while let Some(live) = self.usable().filter(|live| live.active_turn().is_none()) {
            let next = self
                .record
                .borrow()
                .queue()
                .next()
                .map(|(message, params)| (message.clone(), params.clone()));
            let Some((message, params)) = next else { return };
            let (interrupts, _under_way) = (self.interrupts.get(), self.prompts_under_way.enter());
            if let Err(error) =
                self.commit(&locked, |record| record.set_delivery(&message, Delivery::Sending)).await
            {
                self.warn("a queued prompt must wait for the store", &error);
                drop((locked, _under_way));
                self.world().sleep(STORE_RETRY).await;
                return self.send_queued_soon();
            }
            let sent = self.send(&live, &message, params, DuringTurn::Wait, interrupts).await;
            match &sent {
                Ok(Delivery::Started { turn }) => self.report_sent(&message, turn),
                Err(Unsent { error, maybe_delivered: false }) => {
                    self.report_undelivered(&message, &error.message, false)
                }
                _ => {}
            }
            // A failure has been reported, and no request waits for it.
            let _ = self.record_sending(&locked, &message, sent).await;
        }
    }

    /// A lost provider is replaced at once if prompts wait for it. If it cannot be, they are given up.
    pub(super) async fn reopen_for_waiting(self: &Rc<Self>, locked: &Locked<'_>, for_proxy: bool) {
        let none_waits = self.record.borrow().queue().next().is_none() && !for_proxy;
        if none_waits || self.check_not_stopping().is_err() {
            return;
        }
        if let Err(error) = self.ensure_open(locked).await
            && self.check_not_stopping().is_ok()
        {
            self.give_up_queued(locked, &error.message).await;
        }
    }

    pub(super) async fn give_up_queued(&self, locked: &Locked<'_>, reason: &str) {
        // The proxy's record keeps these, so the thread's next proxy may still send them.
        self.with_proxy.take().iter().for_each(|message| self.report_undelivered(message, reason, true));
        let queued: Vec<String> = self.record.borrow().queue().map(|(message, _)| message.clone()).collect();
        if queued.is_empty() {
            return;
        }
        // Marked first, so that after a crash they are neither sent nor forgotten untold.
        let dropped = || Delivery::Dropped { reason: reason.to_owned() };
        let mark =
            |record: &mut Record| queued.iter().for_each(|message| record.set_delivery(message, dropped()));
        // If the store has them as queued still, the next runtime would send them.
        let may_be_sent = !self.remember(locked, mark).await;
        for message in &queued {
            self.report_undelivered(message, reason, may_be_sent);
        }
        let settle = |record: &mut Record, message: &String| match may_be_sent {
            true => record.set_delivery(message, Delivery::Unknown),
            false => record.forget(message),
        };
        self.remember(locked, |record| queued.iter().for_each(|message| settle(record, message))).await;
    }
}

fn outcome(message: &str, delivery: Option<&Delivery>) -> Result<Value> {
    let (status, turn) = match delivery {
        Some(Delivery::Queued { .. }) => ("queued", None),
        Some(Delivery::Started { turn }) => ("started", Some(turn)),
        Some(Delivery::Steered { turn, .. }) => ("steered", Some(turn)),
        _ => {
            return fail!(
                "maybe-delivered",
                "{message} may have reached the provider, so it is not sent again"
            );
        }
    };
    Ok(json!({ "message": message, "status": status, "turn": turn }))
}

async fn exchange(live: &Live, method: &'static str, params: Value) -> Result<Result<Value, String>, Unsent> {
    let ticket = live.connection.request(method, params, true).await?;
    ticket.reply().await.map_err(|error| Unsent { error, maybe_delivered: true })
}
