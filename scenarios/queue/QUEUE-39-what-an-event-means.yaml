# OpenCode says most things twice, and some of them late.
format: 1
id: QUEUE-39
summary: Each error is told once, a turn ends when its run does, and the events of a finished run begin no other.
after: QUEUE-30
vars:
  errors: { notice: { method: turn/error } }
  ended: { notice: { method: turn/ended } }
  no-new-turn: [{ wait: 100ms }, { expect: { events: { notice: { method: turn/started } }, count: 1 } }]
  idle-status: { type: session.status, properties: { status: { type: idle } } }
  ends-in-a-gap:
    - tell: { to: opencode, stream: cut, emit: [{ assistant: { id: msg_M, parent: msg_A, finish: stop } }, idle] }
    - expect: { event: { notice: { method: turn/ended } } }
sweep:
  case:
    - name: error-twice
      steps:
        - tell: { to: opencode, emit: [{ error: APIError }, { assistant: { id: msg_M, parent: msg_A, error: APIError } }] }
        - expect: { event: $ended, is: { params: { status: failed, error: APIError } }, at: 1s }
        - expect: { events: $errors, are: [{ params: { error: APIError, will_retry: false } }] }
      then: []
    - name: overflow-and-only-a-summary
      steps:
        - tell:
            to: opencode
            emit:
              - error: ContextOverflowError
              - error: ContextOverflowError
              - type: message.updated
                properties: { info: { id: msg_S, sessionID: $thread, role: assistant, parentID: msg_A, summary: true, time: { created: 1 } } }
              - idle
        - expect: { event: $ended, is: { params: { status: failed } }, at: 0s }
        - expect: { events: $errors, are: [{ params: { will_retry: true } }] }
      then: []
    - name: finished-step
      steps:
        - tell: { to: opencode, emit: [{ assistant: { id: msg_M, parent: msg_A, finish: tool-calls } }] }
        - never: { event: { tcp-write: { text: { $starts: GET /session/status } } }, for: 2s }
        - tell: { to: opencode, emit: [$idle-status] }
        - expect: { event: $ended, is: { params: { status: completed } }, at: 0s }
        - tell: { to: opencode, emit: [{ assistant: { id: msg_M, parent: msg_A, finish: stop } }] }
      then: $no-new-turn
    - name: deleted
      steps:
        - tell: { to: opencode, emit: [{ type: session.deleted }, { type: session.status, session: $thread, properties: { status: { type: busy } } }] }
        - expect: { event: $ended }
      then: $no-new-turn
    - name: behind-the-history
      steps: $ends-in-a-gap
      then:
        - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
        - wait: 100ms
        - expect: { events: { notice: { method: turn/started } }, count: 1 }
    - name: new-run-after-the-history
      steps: $ends-in-a-gap
      then:
        - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_A } }, $idle-status] }
        - expect: { event: $ended, at: 0s }
    - name: busy-unasked
      steps: [{ tell: { to: opencode, emit: [idle] } }, { expect: { event: $ended } }]
      then:
        - tell: { to: opencode, emit: [{ retry: Rate limit reached }, idle] }
        - expect: { event: $ended, at: 0s }
    - name: busy-during-the-fetch
      steps:
        - tell: { to: opencode, call: history, do: hold-answer }
        - tell: { to: opencode, stream: cut }
        - expect: { event: { opencode.answer: { call: history, state: held } } }
        - tell: { to: opencode, emit: [{ text: { message: msg_M, text: Yes. } }, { assistant: { id: msg_M, parent: msg_A, finish: length } }, idle], release: true }
        - expect: { event: $ended, is: { params: { status: failed } } }
      then: $no-new-turn
steps:
  - ${case.steps}
  - ${case.then}
