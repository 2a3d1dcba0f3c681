//! Traces that break the rules which no planted defect breaks, each beside one that keeps them.

use serde_json::{Value, json};

use sessim_world::process::{ProcessId, Signal};
use sessim_world::trace::{Event, EventKind, Frame, Label, Payload, Phase, Pipe, Stream};
use std::sync::Arc;
use std::time::Duration;

fn process(name: &str, pid: u32, started: u64) -> Arc<Label> {
    Label::new(ProcessId { pid, started }, name, Some(name))
}

fn spawn(child: &Arc<Label>) -> EventKind {
    let env = [("SESSIM_SESSION".to_owned(), "s".to_owned())].into();
    EventKind::Spawn { child: child.clone(), args: Vec::new(), env, group: child.id.pid, pty: None }
}

/// What `invariant` objects to, or nothing.
fn objection(invariant: &str, trace: &[(&Arc<Label>, EventKind)]) -> String {
    let events =
        trace.iter().map(|(by, kind)| Event::new(Duration::ZERO, Arc::clone(by), None, kind.clone()));
    let broken = crate::subject().broken_rules(&events.collect::<Vec<_>>());
    broken.into_iter().find(|(rule, ..)| rule.starts_with(invariant)).unwrap_or_default().2
}

#[test]
fn inv_3_wants_exactly_one_answer() {
    let runtime = process("runtime", 1, 0);
    let judge = |replies| {
        let (id, method) = (Arc::<str>::from("x"), "prompt".to_owned());
        let request = EventKind::Request { id: id.clone(), method: method.clone(), params: json!({}).into() };
        let reply = EventKind::Reply { id, method, result: Some(json!({}).into()), error: None };
        let mut trace = vec![(&runtime, request)];
        trace.extend(vec![(&runtime, reply); replies]);
        trace.push((&runtime, EventKind::Phase { phase: Phase::Shutdown }));
        objection("INV-3/", &trace)
    };
    assert!(judge(0).contains("has no answer"));
    assert_eq!(judge(1), "");
    assert!(judge(2).contains("answered twice"));
}

#[test]
fn inv_8_tells_a_child_or_an_owner_from_a_stranger_with_its_pid() {
    let (runtime, shell) = (process("runtime", 1, 0), process("sh", 2, 0));
    let (child, owner) = (process("proxy", 3, 0), process("codex", 4, 0));
    let strangers = [process("vim", 3, 10_000), process("vim", 4, 10_000)];
    let lease = json!({ "record": { "identity": owner.id } }).to_string();
    let judge = |to: &Arc<Label>| {
        let path = "runtime/store/leases/s.tmp".to_owned();
        let trace = [
            (&runtime, spawn(&child)),
            (&shell, spawn(&owner)),
            (&runtime, EventKind::FileWrite { path, text: Payload::copy(lease.as_bytes()), error: None }),
            (&shell, spawn(&strangers[0])),
            (&shell, spawn(&strangers[1])),
            (&runtime, EventKind::Signal { to: to.clone(), signal: Signal::Kill, group: true }),
        ];
        objection("INV-8/", &trace)
    };
    assert_eq!(judge(&child), "");
    assert_eq!(judge(&owner), "");
    for stranger in &strangers {
        assert!(judge(stranger).contains("neither started nor owns: that pid was another"));
    }
}

#[test]
fn a_prompt_may_be_sent_again_only_after_a_refusal() {
    let (runtime, provider) = (process("runtime", 1, 0), process("codex", 2, 0));
    let frame =
        |stream, json| EventKind::Frame { frame: Frame::message(Pipe::of(&provider, stream), 0, json) };
    let prompt =
        |id: u32| frame(Stream::Stdin, json!({ "id": id, "params": { "clientUserMessageId": "m1" } }));
    let judge = |outcome: &str| {
        let reply = frame(Stream::Stdout, json!({ "id": 1, outcome: {} }));
        let trace =
            [(&runtime, spawn(&provider)), (&runtime, prompt(1)), (&provider, reply), (&runtime, prompt(2))];
        objection("MODEL-prompts/", &trace)
    };
    assert_eq!(judge("error"), "");
    assert!(judge("result").contains("was sent again"));
}

#[test]
fn an_answer_needs_its_cause() {
    let runtime = process("runtime", 1, 0);
    let exchange = |method: &str, params: Value, code: Option<&str>| {
        let (id, method) = (Arc::<str>::from("x"), method.to_owned());
        let request = EventKind::Request { id: id.clone(), method: method.clone(), params: params.into() };
        let error = code.map(|code| json!({ "code": code, "message": "too many active cells" }).into());
        let whole = json!({
            "session": "s", "thread": "t", "pid": 2, "fence": 1, "token": "k", "status": "live", "owner": { "kind": "native" },
        });
        let result = code.is_none().then(|| whole.into());
        vec![request, EventKind::Reply { id, method, result, error }]
    };
    let open = |provider| exchange("open-session", json!({ "session": "s", "provider": provider }), None);
    let judge = |before: Vec<EventKind>, code| {
        let events = before.into_iter().chain(exchange("adopt", json!({ "session": "s" }), Some(code)));
        objection("MODEL-answers/", &events.map(|kind| (&runtime, kind)).collect::<Vec<_>>())
    };
    assert!(judge(Vec::new(), "store").contains("nothing had harmed"));
    assert_eq!(judge(vec![EventKind::PowerLoss {}], "store"), "");
    assert!(judge(open("codex"), "no-session").contains("had been opened"));
    assert_eq!(judge(Vec::new(), "no-session"), "");
    assert!(judge(open("codex"), "not-codex").contains("no other provider"));
    assert_eq!(judge(open("opencode"), "not-codex"), "");

    let handoff = |to| exchange("handoff", json!({ "to": to }), None);
    assert!(judge(handoff("terminal"), "conflict").contains("no live terminal owner"));
    assert_eq!(judge(handoff("native"), "conflict"), "");
}
