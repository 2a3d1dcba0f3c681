//! What the runtime takes and sends. Parameters come from the types that it parses. The rest is
//! written here, and a test holds it against the traces of the built-in scenarios.

use serde::de::DeserializeOwned;
use sessim_harness::{Form, Subject};

const ERROR_CODES: &str = "
    bad-request|unknown-method|bad-settings|internal|io|store|shutting-down|caller-gone|callback-failed|
    busy|conflict|timeout|too-large|cancelled|
    no-session|stopped|queue-full|maybe-delivered|spawn-failed|pin-mismatch|stop-failed|provider-exited|
    provider-refused|frame-too-large|malformed-frame|backlog|bad-reply|
    cell-host-failed|cell-refused|too-many-requests|
    provider-failed|login-unavailable|unfinished-run|lock-timeout|no-sandbox|sandbox-unreachable|overtaken|
    no-provider|provision-failed|collect-failed|bridge-stop-failed|restore-failed|
    ownership-unknown|reconciling|operation-conflict|stale-fence|no-agent-process|proof-failed|wrong-thread|
    process-changed|not-ready|no-record|no-rollout|no-terminal|no-pane|not-codex|input-busy|
    prompt-unconfirmed|pty-failed|ui-failed";

const PLACE: &str = "{ pane: text, tab: text, leaf: text, pty: text, incarnation: text, handle: text }";

const CELL_RESPONSE: &str = "{ cell: text, state: yielded|result|terminated, output: [any], error: text }";

#[rustfmt::skip]
const RESULTS: &[(&[&str], &str)] = &[
    (&["open-session", "restore"], "{ session: text, thread: text, active_turn: text, pid: number }"),
    (&["prompt"], "{ message: text, status: started|steered|queued, turn: text, turn_over: flag }"),
    (&["interrupt"], "{ status: sent|idle|pending }"),
    (&["session-status"], "{
        session: text, provider: codex|opencode, thread: text, running: flag, pid: number, active_turn: text,
        prompts: [{ message: text, status: queued|sending|started|steered|dropped|unknown, turn: text }]
    }"),
    (&["stop-session", "cell-shutdown", "type", "report-agent", "reload-panes"], "{}"),
    (&["cancel-run"], "{ cancelled: flag }"),
    (&["cell-execute"], CELL_RESPONSE),
    (&["launch-tab"], "{ pane: text, view: terminal|chat, ready: flag, reason: text }"),
    (&["toggle-view"], "{ view: terminal|chat }"),
    (&["terminal-prompt"], "{ status: started }"),
    (&["terminal-status", "wait-idle"], "{ status: idle|busy|exited }"),
    (&["wait-exit"], "{ exited: flag, pty }"),
    (&["close-terminal"], "{ rollout: text }"),
];

#[rustfmt::skip]
const NOTICES: &[(&str, &str)] = &[
    ("turn/started", "{ session: text, turn: text }"),
    ("turn/text", "{ session: text, turn: text, text: text }"),
    ("turn/error", "{ session: text, turn: text, error: text, will_retry: flag }"),
    ("turn/ended", "{ session: text, turn: text, status: completed|interrupted|failed, error: text }"),
    ("prompt/sent", "{ session: text, message: text, turn: text }"),
    ("prompt/undelivered", "{ session: text, message: text, reason: text, maybe_delivered: flag }"),
    ("run/recovered", "{ run: text, sandbox: text }"),
    ("cell/started", "{ session: text, cell: text, call_id: text }"),
    ("cell/closed", "{ session: text, cell: text }"),
    ("owner/exited", "{ session: text, turn_lost: flag }"),
    ("callback/cancelled", "{ id: number }"),
];

#[rustfmt::skip]
const CALLBACKS: &[(&str, &str)] = &[
    ("provider/request", "{ session: text, method: text, params }"),
    ("run/call", "{ run: text, sandbox: text, method: text, params }"),
    ("login/refresh", "{ file: text }"),
    ("tool/call", "{ session: text, cell: text, tool_call: text, tool: text, kind: text, input }"),
    ("cell/notify", "{ session: text, cell: text, call_id: text, text: text }"),
];

#[rustfmt::skip]
const NOTE_FIELDS: &[(&str, &str)] = &[
    ("cell.emitted", "{ session: text, cell, texts: [text] }"),
    ("agent.paused", "{ sandbox: text }"),
    ("agent.answered", "{ sandbox: text, status, body }"),
    ("sandbox.call", "{
        op: read|write|download|upload|bridge-start|bridge-stop|exec|stop,
        path: text, sandbox: text, run, call: number, error: text
    }"),
];

/// The providers' protocols, as far as the runtime and the fakes speak them. A real provider has more.
const MESSAGES: &str = "{
    method: initialize|initialized|error|warning|thread/start|thread/started|thread/resume|thread/read|
        thread/list|thread/name/set|thread/name/updated|thread/turns/list|thread/items/list|
        thread/status/changed|thread/unsubscribe|turn/start|turn/started|turn/steer|turn/interrupt|
        turn/completed|item/started|item/completed|item/agentMessage/delta|item/tool/call|
        item/commandExecution/requestApproval|serverRequest/resolved|message/undelivered|...,
    type: connection/hello|connection/ready|connection/rejected|operation/request|operation/response|
        operation/cancel|execute/initialResponse|delegate/request|delegate/response|delegate/cancel|
        cell/closed|...,
    request: { method: session/open|session/execute|session/wait|session/terminate|session/shutdown|..., ... }
        |text|number|flag|[any],
    params: {
        threadId, thread, turnId, expectedTurnId, turn, itemId, item, input, delta, clientUserMessageId,
        sessionId, prompt, update: { sessionUpdate, messageId, toolCallId, content, status, ... }|text, ...
    }|text|number|flag|[any],
    result: {
        thread, turn, turnId, sessionId, stopReason,
        value: { outcome: { LiveCell: { *: { cell_id, content_items, error_text, ... } }, MissingCell, ... }, ... }
            |text|number|flag|[any],
        ...
    }|text|number|flag|[any],
    id, error, errors, sessionId, session_id, subtype, is_error, ...
}|text|number|flag|[any]";

struct Params(Vec<(String, Form)>);

impl sessim_runtime::Parameters for Params {
    fn are<P: DeserializeOwned>(&mut self, methods: &[&str]) {
        let form = Form::of::<P>();
        self.0.extend(methods.iter().map(|method| ((*method).to_owned(), form.clone())));
    }
}

fn lease() -> Form {
    let owner = "{
        kind: native|terminal, adopted: flag, identity: { host: text, pid: number, started: number, token: text }
    }";
    let lease = "{
        session: text, fence: number, status: reserved|live|released, token: text,
        stage: preparing|old-owner-stopped|proving|recovering|manual-recovery,
        link: { provider: text, thread: text, origin: created|resumed|adopted, rollout: text, history: text }
    }";
    Form::from(lease).with("owner", Form::from(owner).with("place", PLACE))
}

fn results(error: &Form) -> impl Iterator<Item = (&'static [&'static str], Form)> {
    let run = "{ run: text, status: succeeded|failed, exit: { code: number, signal: text }, output: text }";
    let pane = "{
        view: terminal|chat, revealed: flag, launch_token: text, mark, agent,
        binding: { session: text, fence: number, state: text }
    }";
    let built: [(&[&str], Form); 4] = [
        (&["run"], Form::from(run).with("error", error.clone())),
        (&["cell-wait", "cell-terminate"], Form::from(CELL_RESPONSE).with("live", "flag")),
        (&["adopt", "commit-owner", "handoff", "get-owner", "recover-owner"], lease()),
        (&["list-panes"], Form::default().with("panes", Form::list(Form::from(PLACE).or(pane)))),
    ];
    RESULTS.iter().map(|(methods, result)| (*methods, Form::from(*result))).chain(built)
}

pub(super) fn register(mut subject: Subject) -> Subject {
    let (mut params, error) = (Params(Vec::new()), Form::from("{ message: text }").with("code", ERROR_CODES));
    sessim_runtime::parameters(&mut params);
    for (method, form) in params.0 {
        subject = subject.params(&method, form);
    }
    for (methods, form) in results(&error) {
        subject = methods.iter().fold(subject, |subject, method| subject.result(method, form.clone()));
    }
    for (method, form) in NOTICES {
        subject = subject.notice(method, *form);
    }
    for (method, form) in CALLBACKS.iter().chain(sessim_fakes::ui::CALLS) {
        subject = subject.callback(method, *form);
    }
    for (name, form) in NOTE_FIELDS {
        subject = subject.note_fields(name, *form);
    }
    subject
        .notice("session/closed", Form::from("{ session: text }").with("reason", error.clone()))
        .error(error)
        .messages(MESSAGES)
        .runs_only_its_programs()
}
