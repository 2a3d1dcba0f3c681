//! Carries one direction of a provider's pipes through the relay.

use std::sync::Arc;

use serde_json::Value;

use super::framing::{Decoder, FRAME_SIZE_MAX};
use super::message::{Message, Outlet, Side};
use super::relay::{Relay, Route};
use super::stdio::{Dry, Pipe, Tap};

/// Unless `faulty`, bytes go on as they come, without waiting for a whole frame.
pub(super) fn pump(relay: &Arc<Relay>, from: Side, tap: &Tap, onward: &Arc<Pipe>, faulty: bool) -> Dry {
    let back = if from == Side::Host { &relay.to_host } else { &relay.to_provider };
    let mut pump = Pump { relay, from, onward, back, faulty, untouched: Vec::new() };
    let mut decoder = Decoder::new(back.carrier);
    let dry = tap.drain(|bytes| {
        decoder.push(bytes);
        while let Some(frame) = decoder.next() {
            pump.take(frame);
        }
        pump.flush();
        if !faulty {
            onward.send(&Value::Null, &[bytes]);
        }
        !onward.is_broken()
    });
    if let Some(rest) = decoder.finish() {
        pump.take(rest);
    }
    pump.flush();
    dry
}

struct Pump<'a> {
    relay: &'a Arc<Relay>,
    from: Side,
    onward: &'a Arc<Pipe>,
    back: &'a Route,
    faulty: bool,
    /// The frames of this read that no rule acted on. They go on in one write.
    untouched: Vec<u8>,
}

impl Pump<'_> {
    fn take(&mut self, frame: &[u8]) {
        let Self { relay, from, back, .. } = *self;
        if self.faulty {
            let is_clear = relay.is_clear(from);
            let is_ignored = frame.len() > FRAME_SIZE_MAX || relay.ignores(from, frame);
            if !(is_clear && is_ignored) {
                let mut message =
                    Message::from_frame(from, back.carrier, frame, self.onward.clone(), back.outlet.clone());
                let decision = relay.decide_on(&mut message);
                if !(is_clear && decision.is_empty()) {
                    self.flush();
                    return relay.carry_out(decision, message);
                }
            }
            self.untouched.extend_from_slice(frame);
        }
        relay.journal.frame(from, back.carrier.payload(frame));
    }

    /// The journal comes first, so that it never shows an answer before its request.
    fn flush(&mut self) {
        self.relay.journal.flush();
        if !self.untouched.is_empty() {
            self.relay.park_if_stopped();
            self.onward.send(&Value::Null, &[&self.untouched]);
            self.untouched.clear();
        }
    }
}
