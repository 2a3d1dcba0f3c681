//! What each action does.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use serde_json::{Value, json};

use super::{Held, Passage, Relay};
use crate::interposer::action::{Action, Close, Hold};
use crate::interposer::message::Message;
use crate::interposer::supervise::{self, Ending, Life};
use crate::interposer::{Carrier, Side, lock};
use crate::interposer::{signals, values};
use sessim_harness::extend::files;

impl Relay {
    fn inject(&self, to: Side, value: Value) {
        let (route, back) = (self.route_to(to), self.route_to(to.other()));
        let mut message =
            Message::new(to.other(), route.carrier, value, route.outlet.clone(), back.outlet.clone());
        if route.carrier == Carrier::Event && message.value.get("event").is_none() {
            message.value = json!({ "event": message.value });
        }
        self.deliver(&message);
    }

    pub(super) fn act(self: &Arc<Self>, action: &Action, passage: &mut Passage) -> Result<(), String> {
        let saved = lock(&self.engine).saved.clone();
        let scope = Message::scope(passage.message.as_ref(), &saved);
        match action {
            Action::Drop => passage.settled = true,
            Action::Delay(time) => thread::sleep(*time),
            Action::Pause(name) => self.pause(name, passage.message.as_ref()),
            Action::Release(name) => {
                lock(&self.released).insert(name.clone());
                self.release.notify_all();
            }
            Action::ToHost(value) => self.inject(Side::Host, scope.fill(value)?),
            Action::ToProvider(value) => self.inject(Side::Provider, scope.fill(value)?),
            Action::Raw(text) => self.to_host.outlet.send(&Value::Null, &[&scope.bytes(text)?]),
            // A host that closed stderr is no reason to stop.
            Action::Stderr(text) => drop(std::io::stderr().write_all(&scope.bytes(text)?)),
            Action::Write(write) => files::replace(&write.file, &scope.bytes(&write.text)?, 0o600)
                .map_err(|error| format!("cannot write {}: {error}", write.file.display()))?,
            Action::Kill(signal) => self.stop(Some(Ending::Signal(signals::by_name(signal)?))),
            Action::Exit(code) => self.stop(Some(Ending::Code((*code).into()))),
            Action::Hang => self.stop(None),
            Action::Close(Close::Stdin) => self.input.close(),
            Action::Close(what) => match (what, &passage.message) {
                (Close::Connection, Some(message)) => {
                    let host = if message.from == Side::Host { &message.back } else { &message.onward };
                    host.close();
                }
                _ => self.to_host.outlet.close(),
            },
            Action::LeaveChild(place) => {
                let pid = supervise::leave_child(*place, &self.stdout).map_err(|error| error.to_string())?;
                self.journal.event("child", json!({ "pid": pid }));
            }
            _ => return self.act_on_message(action, passage, &saved),
        }
        Ok(())
    }

    fn act_on_message(
        self: &Arc<Self>,
        action: &Action,
        passage: &mut Passage,
        saved: &sessim_wire::template::Variables,
    ) -> Result<(), String> {
        let Some(message) = &mut passage.message else {
            return Err("this action needs a message, and there is none here".into());
        };
        let fill = |value, message: &Message| Message::scope(Some(message), saved).fill(value);
        match action {
            Action::Forward => {
                self.deliver(message);
                message.shape.join = false;
            }
            Action::Duplicate => (0..2).for_each(|_| self.deliver(message)),
            Action::Hold(hold) => self.hold(message.clone(), hold),
            Action::Answer(value) => {
                let (value, back, onward) =
                    (fill(value, message)?, message.back.clone(), message.onward.clone());
                self.deliver(&Message::new(message.from.other(), message.carrier, value, back, onward));
            }
            Action::Patch(patch) => {
                let patch = fill(patch, message)?;
                values::merge_patch(message.edit(), patch);
            }
            Action::Set(places) => {
                for (pointer, value) in places {
                    let value = fill(value, message)?;
                    values::set(message.edit(), pointer, value);
                }
            }
            Action::Remove(pointer) => values::remove(message.edit(), pointer),
            Action::Replace(value) => *message.edit() = fill(value, message)?,
            Action::Split(split) => message.shape.split = Some((*split, passage.draw)),
            Action::Join => message.shape.join = true,
            Action::Pad(size) => message.shape.pad = Some(*size),
            Action::Truncate(size) => message.shape.truncate = Some(*size),
            Action::Ending(ending) => message.shape.ending = Some(ending.clone()),
            Action::EscapeUnicode => message.shape.escape_unicode = true,
            _ => unreachable!("`act` handles the rest"),
        }
        passage.settled |=
            matches!(action, Action::Forward | Action::Duplicate | Action::Hold(_) | Action::Answer(_));
        Ok(())
    }

    fn hold(self: &Arc<Self>, message: Message, hold: &Hold) {
        let held = Arc::new(Held { message, until: hold.until.clone() });
        lock(&self.held).push(held.clone());
        let (relay, Some(time)) = (self.clone(), hold.time) else { return };
        thread::spawn(move || {
            thread::sleep(time);
            let still_held = lock(&relay.held).extract_if(.., |other| Arc::ptr_eq(other, &held)).next();
            if let Some(held) = still_held {
                relay.deliver(&held.message);
            }
        });
    }

    fn pause(&self, name: &str, message: Option<&Message>) {
        self.journal.event("paused", json!({ "name": name, "json": message.map(|message| &message.value) }));
        drop(self.release.wait_while(lock(&self.released), |released| !released.contains(name)));
    }

    /// Lets nothing more pass, and ends the process if told how.
    fn stop(&self, ending: Option<Ending>) {
        self.stopped.store(true, Ordering::SeqCst);
        if let Some(ending) = ending {
            let _ = self.life.send(Life::Die(ending));
        }
    }
}
