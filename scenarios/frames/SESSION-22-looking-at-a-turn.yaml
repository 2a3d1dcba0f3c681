# A turn that is ended too soon loses its answer, and one that is ended too late keeps its session busy.
format: 1
id: SESSION-22
summary: A provider is asked about a turn on time, and the turn is ended or interrupted only for a cause.
after: SESSION-12
given:
  settings: { sessions: { turn_check: 20s, turn_silence: 42s, reply_timeout: 12s } }
vars:
  says-idle: { from: codex, json: { method: thread/status/changed, params: { threadId: T, status: { type: idle } } } }
  says-active: { from: codex, json: { method: thread/status/changed, params: { threadId: T, status: { type: active } } } }
  ends: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U } } } }
  is-idle: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: idle } } } }
  is-active: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: active }, updatedAt: 1 } } }
  has-worked: { from: codex, request: { method: thread/read }, result: { thread: { id: T, status: { type: active }, updatedAt: 2 } } }
  asked: { frame: { json: { method: thread/read, params: { includeTurns: false, refresh: $absent } } } }
  unknown: { notice: { method: turn/ended, params: { status: failed, error: "the provider is idle, and does not know this turn" } } }
  silent: { notice: { method: turn/error, params: { error: "the turn has been silent for 42s, and is interrupted", will_retry: false } } }
sweep:
  case:
    - name: unknown
      steps:
        - answer: $is-idle
        - send: $says-idle
        - expect: { event: $asked, since: begun, at: 5s }
        - expect: { event: $unknown, since: begun, at: 6s }
    # A turn that is not announced yet has `reply_timeout` to begin.
    - name: promised
      steps:
        - answer: $is-idle
        - send: $ends
        - expect: { event: { notice: { method: turn/ended } } }
        - answer: { from: codex, request: { method: turn/start }, result: { turn: { id: V } } }
        - prompt: { session: s, text: And the tunnel? }
        - send: $says-idle
        - expect: { event: $unknown, since: begun, at: 12s }
    - name: promised-and-active
      steps:
        - answer: $is-active
        - send: $ends
        - expect: { event: { notice: { method: turn/ended } } }
        - answer: { from: codex, request: { method: turn/start }, result: { turn: { id: V } } }
        - prompt: { session: s, text: And the tunnel? }
        - send: $says-idle
        - expect: { event: $asked, since: begun, at: 5s }
        - expect: { event: $asked, since: begun, at: 26s }
    - name: active-again
      steps:
        - answer: $is-active
        - send: $says-idle
        - send: $says-active
        - expect: { event: $asked, since: begun, at: 20s }
    - name: silent
      steps:
        - answer: $is-active
        - expect: { event: $silent, since: begun, at: 42s }
        - never: { frame: { json: { method: thread/turns/list } } }
    - name: works-unseen
      steps:
        - reply: $is-active
        - answer: $has-worked
        - expect: { event: $silent, since: begun, at: 84s }
    - name: waits-for-the-caller
      steps:
        - answer: $is-active
        - send: { from: codex, json: { id: 7, method: item/tool/call, params: { threadId: T, turnId: U } } }
        - never: { event: { notice: { method: turn/error } }, for: 50s }
        - reply: { callback: provider/request, result: {} }
        - expect: { event: $silent, since: begun, at: 84s }
    # The look at 23 s ends at the very moment when the interrupt has had twice `reply_timeout`.
    - name: ignores-interrupt
      steps:
        - answer: $is-active
        - interrupt: { session: s }
        - wait: 18s
        - send: $says-idle
        - expect: { event: { notice: { method: session/closed, params: { reason: { code: timeout, message: { $contains: within 24s } } } } }, since: begun, at: 24s }
    - name: obeys-interrupt
      steps:
        - answer: $is-active
        - interrupt: { session: s }
        - send: $ends
        - expect: { event: { notice: { method: turn/ended } } }
        - answer: { from: codex, request: { method: turn/start }, result: { turn: { id: V } } }
        - prompt: { session: s, text: And the tunnel? }
        - never: { event: { notice: { method: session/closed } }, for: 30s }
steps:
  - answer: { from: codex, request: { method: thread/turns/list }, result: { data: [{ id: older, status: completed }] } }
  - answer: { from: codex, request: { method: turn/interrupt }, result: {} }
  - moment: begun
  - ${case.steps}
  - stop-session: { session: s }
