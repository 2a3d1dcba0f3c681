//! Steps the queue against a small model of OpenCode, with no pipes or HTTP between them.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

#[derive(Clone, Debug)]
enum Move {
    Submit,
    Interrupt,
    Pass(u64),
    /// The open call arrives, or else is lost on its way.
    Arrive(bool),
    /// The oldest event reaches the queue.
    Hear,
    /// The model finishes its answer.
    Finish,
}

struct Pair {
    queue: Queue,
    now: Duration,
    call: Option<Call>,
    events: VecDeque<Observation>,
    /// The server's side: the message that it is answering, those that wait, and all that it has started.
    running: Option<String>,
    waiting: VecDeque<String>,
    answered: Vec<String>,
    /// The caller's side: what it sent, and what it has heard of since.
    submitted: Vec<String>,
    settled: Vec<String>,
}

impl Pair {
    fn report(&mut self, parent: String, progress: Progress) {
        self.events.push_back(Observation::Assistant { id: Some(format!("to-{parent}")), parent, progress });
    }

    fn run_next(&mut self) {
        self.running = self.waiting.pop_front();
        let Some(id) = self.running.clone() else { return self.events.push_back(Observation::Idle) };
        self.answered.push(id.clone());
        self.events.push_back(Observation::Busy);
        self.report(id, Progress::Running);
    }

    fn serve(&mut self, call: Call) -> Vec<String> {
        match call {
            Call::Consult => return self.answered.clone(),
            Call::Prompt { message, .. } => {
                self.waiting.push_back(message.id);
                if self.running.is_none() {
                    self.run_next();
                }
            }
            Call::Abort => {
                self.waiting.clear();
                self.running.take().into_iter().for_each(|id| self.report(id, Progress::Aborted));
                self.events.push_back(Observation::Idle);
            }
        }
        Vec::new()
    }

    fn take(&mut self, step: Move) {
        match step {
            Move::Submit if self.queue.refusal().is_none() => {
                let params = json!({ "input": [{ "type": "text", "text": "hello" }] });
                let message = Message::from_request(&self.submitted.len().to_string(), &params).unwrap();
                self.submitted.push(message.id.clone());
                self.queue.submit(self.now, message);
            }
            Move::Submit => {}
            Move::Interrupt => self.queue.interrupt(),
            Move::Pass(ms) => self.now += Duration::from_millis(ms),
            Move::Arrive(arrives) => {
                if let Some(call) = self.call.take() {
                    let answer = if arrives { Ok(self.serve(call)) } else { Err("lost".to_owned()) };
                    self.queue.answered(self.now, answer);
                }
            }
            Move::Hear => {
                self.events.pop_front().into_iter().for_each(|event| self.queue.observe(self.now, event))
            }
            Move::Finish => {
                if let Some(id) = self.running.take() {
                    self.report(id, Progress::Completed);
                    self.run_next();
                }
            }
        }
        while let Some(action) = self.queue.poll(self.now) {
            self.perform(action);
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Call(call) => {
                if let Call::Prompt { message, .. } = &call {
                    assert!(
                        !self.settled.contains(&message.id),
                        "{} was sent after the caller heard its fate",
                        message.id
                    );
                }
                assert!(self.call.replace(call).is_none(), "two calls are open");
            }
            Action::Resync => {
                let state = if self.running.is_some() { Observation::Busy } else { Observation::Idle };
                let answered = self.answered.iter().cloned().map(Observation::Answered);
                self.events.extend([Observation::StreamRestored].into_iter().chain(answered).chain([state]));
            }
            Action::Started { id, client_id: Some(_) } => {
                assert!(self.answered.contains(&id), "{id} has not started");
                self.settled.push(id);
            }
            Action::GaveUp(message, why) if !message.is_continuation() => {
                assert!(
                    why.maybe_delivered || !self.answered.contains(&message.id),
                    "{} was delivered",
                    message.id
                );
                self.settled.push(message.id);
            }
            Action::Started { .. } | Action::GaveUp(..) | Action::InterruptFailed(_) => {}
        }
    }
}

#[test]
fn every_message_starts_or_is_given_up_once_and_the_queue_comes_to_rest() {
    let step = prop_oneof![
        3 => Just(Move::Submit),
        1 => Just(Move::Interrupt),
        3 => prop::sample::select(vec![50, 200, 3000, 10_000]).prop_map(Move::Pass),
        6 => prop::bool::weighted(0.8).prop_map(Move::Arrive),
        6 => Just(Move::Hear),
        1 => Just(Move::Finish),
    ];
    let moves = prop::collection::vec(step, 0..60);
    sessim_world::os::run("test", Vec::new(), async move |world| {
        let config = Config {
            cases: 500,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(&moves, |moves| {
            let mut pair = Pair {
                queue: Queue::new(world.clone(), QueueSettings::default(), Vec::new()),
                now: Duration::ZERO,
                call: None,
                events: VecDeque::new(),
                running: None,
                waiting: VecDeque::new(),
                answered: Vec::new(),
                submitted: Vec::new(),
                settled: Vec::new(),
            };
            moves.into_iter().for_each(|step| pair.take(step));
            for _ in 0..200 {
                [Move::Arrive(true), Move::Finish].into_iter().for_each(|step| pair.take(step));
                while !pair.events.is_empty() {
                    pair.take(Move::Hear);
                }
                pair.take(Move::Pass(if pair.call.is_none() { 5000 } else { 0 }));
            }
            prop_assert!(!pair.queue.is_active());
            pair.submitted.sort();
            pair.settled.sort();
            prop_assert_eq!(pair.settled, pair.submitted);
            Ok(())
        });
        outcome.unwrap();
        0
    });
}
