//! Carries one direction of a provider's pipes through the relay.

use std::sync::Arc;

use serde_json::json;
use sessim_wire::framing::{Carrier, Cut, Decoder};
use sessim_wire::rules::{Message, Passage, Side};

use super::lock::lock;
use super::relay::Relay;
use super::stdio::{PipeSource, ReadEnd};

/// Unless `faulty`, bytes go on as they come, without waiting for a whole frame.
pub(super) fn pump(relay: &Arc<Relay>, from: Side, source: &PipeSource, faulty: bool) -> ReadEnd {
    let (carrier, onward) = (Carrier::of(lock(&relay.engine).framing), relay.pipe_to(from.other()));
    let mut pump = Pump { relay, from, carrier, faulty, untouched: Vec::new() };
    let mut decoder = Decoder::new(carrier);
    let end = source.drain(|bytes| {
        decoder.push(bytes);
        while let Some((cut, frame)) = decoder.cut() {
            pump.take(cut, frame);
        }
        pump.flush();
        if !faulty {
            onward.send(&[bytes]);
        }
        !onward.is_broken()
    });
    if let Some(rest) = decoder.finish() {
        pump.take(Cut::Frame, rest);
    }
    pump.flush();
    end
}

struct Pump<'a> {
    relay: &'a Arc<Relay>,
    from: Side,
    carrier: Carrier,
    faulty: bool,
    /// The frames of this read that no rule acted on. They go on in one write.
    untouched: Vec<u8>,
}

impl Pump<'_> {
    fn take(&mut self, cut: Cut, frame: &[u8]) {
        let Self { relay, from, carrier, .. } = *self;
        if self.faulty && cut == Cut::Frame && !lock(&relay.engine).ignores(from, frame) {
            let message = Message::from_frame(from, carrier, frame, None);
            let passage = lock(&relay.engine).meet(message);
            if !passage.is_uneventful {
                self.flush();
                relay.carry_out(passage);
                return;
            }
        }
        match cut {
            Cut::Frame => relay.journal.frame(from, &carrier.payload(frame)),
            Cut::Oversized(size) => {
                relay.journal.event("oversized", json!({ "side": from, "size": size }));
                relay.carry_out(Passage::flush(from));
            }
            Cut::Surplus => {}
        }
        if self.faulty {
            self.untouched.extend_from_slice(frame);
        }
    }

    /// The journal comes first, so that it never shows an answer before its request.
    fn flush(&mut self) {
        self.relay.journal.flush();
        if !self.untouched.is_empty() {
            self.relay.park_if_stopped();
            self.relay.pipe_to(self.from.other()).send(&[&self.untouched]);
            self.untouched.clear();
        }
    }
}
