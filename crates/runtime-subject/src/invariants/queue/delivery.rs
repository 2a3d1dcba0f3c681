//! INV-4: no user message is lost.

use std::collections::{BTreeMap, BTreeSet};

use sessim_world::trace::{Event, EventKind, Phase};

use super::reader::{QueueEvent, is_empty};
use super::{Follower, Judging, Seen};

rules! {
    Liveness "INV-4" "Every message with parts that the proxy took is started, or accepted in a replay \
that no later abort wiped, or reported undelivered. A deleted session is exempt, and a thread that no proxy holds \
waits for its restore.";
    KEPT "kept" "No message that the proxy took is lost.",
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Unsent,
    Queued,
    Wiped,
    Replayed,
}

#[derive(Default)]
struct Thread {
    proxies: usize,
    deleted: bool,
    unresolved: BTreeMap<String, Fate>,
    /// The provider answers an id once, however often it is sent.
    started: BTreeSet<String>,
    last_sent: usize,
    /// The last abort, or the last message given up. The next recovery may be waiting for either to settle.
    last_stirred: Option<usize>,
}

#[derive(Default)]
pub(super) struct Delivery {
    threads: BTreeMap<String, Thread>,
}

impl Follower<Seen<'_>> for Delivery {
    fn check(&mut self, cx: &Judging, event: &Event) -> Result<(), String> {
        if let EventKind::Phase { phase: Phase::Shutdown } = event.kind {
            return self.judge(cx);
        }
        let Some((thread, queue_event)) = cx.seen.clone() else { return Ok(()) };
        let Thread { proxies, deleted, unresolved, started, last_sent, last_stirred } =
            self.threads.entry(thread).or_default();
        if matches!(queue_event, QueueEvent::Closed | QueueEvent::Abort { took_effect: true }) {
            unresolved
                .values_mut()
                .filter(|fate| **fate != Fate::Unsent)
                .for_each(|fate| *fate = Fate::Wiped);
        }
        if matches!(queue_event, QueueEvent::Abort { .. } | QueueEvent::Undelivered(_)) {
            *last_stirred = Some(cx.at);
        }
        match queue_event {
            QueueEvent::Opened(_) => *proxies += 1,
            QueueEvent::Closed => *proxies -= 1,
            QueueEvent::Taken { id, request } if !is_empty(&request["params"]["input"]) => {
                unresolved.insert(id, Fate::Unsent);
            }
            QueueEvent::Prompt { id, body, took_effect: true } if !is_empty(&body["parts"]) => {
                if let Some(fate) = unresolved.get_mut(id) {
                    *last_sent = cx.at;
                    *fate = if *fate == Fate::Unsent { Fate::Queued } else { Fate::Replayed };
                }
            }
            QueueEvent::Started(id) => {
                cx.case(KEPT);
                started.insert(id.to_owned());
            }
            QueueEvent::Undelivered(id) => drop(unresolved.remove(&id)),
            QueueEvent::Deleted => *deleted = true,
            _ => {}
        }
        Ok(())
    }
}

impl Delivery {
    fn judge(&self, cx: &Judging) -> Result<(), String> {
        for (name, thread) in self.threads.iter().filter(|(_, thread)| thread.proxies > 0 && !thread.deleted)
        {
            let unstarted = || thread.unresolved.iter().filter(|(id, _)| !thread.started.contains(*id));
            // The others wait their turn behind a message that still has time to start.
            let has_time = |(_, fate): (_, &Fate)| {
                let (key, usual) = match fate {
                    Fate::Replayed => ("start_timeout", 30_000),
                    Fate::Queued => ("interrupt_timeout", 3000),
                    Fate::Unsent | Fate::Wiped => return false,
                };
                cx.view.runtime_at(thread.last_sent).is_some_and(|runtime| {
                    cx.view.elapsed(thread.last_sent, cx.at) < runtime.duration("queue", key, usual)
                })
            };
            let is_recovering =
                thread.last_stirred.zip(cx.view.runtime_at(cx.at)).is_some_and(|(at, runtime)| {
                    let waits = [
                        ("aborted_update_timeout", 5000),
                        ("idle_timeout", 10_000),
                        ("next_recovery_delay", 50),
                    ];
                    waits.iter().any(|(key, usual)| {
                        cx.view.elapsed(at, cx.at) <= runtime.duration("queue", key, *usual)
                    })
                });
            if is_recovering || unstarted().any(has_time) {
                continue;
            }
            for (id, fate) in unstarted() {
                cx.case(KEPT);
                let how = match fate {
                    Fate::Unsent => "it never reached the provider",
                    Fate::Queued => {
                        "the provider queued it and never started it, and the proxy never replayed it"
                    }
                    Fate::Wiped => {
                        "an abort or a restart emptied the provider's queue, and no replay followed"
                    }
                    Fate::Replayed => continue,
                };
                return Err(format!("message {id} of {name} is lost: {how}. The caller was not told"));
            }
        }
        Ok(())
    }
}
