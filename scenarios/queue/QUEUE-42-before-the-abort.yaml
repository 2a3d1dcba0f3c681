# An abort costs the user a running answer, so it goes out when it is needed and not otherwise.
format: 1
id: QUEUE-42
summary: The look at the history neither delays a needed abort nor lets a needless one through.
after: QUEUE-30
given:
  settings: { proxy: { reconnect_delay: 500ms } }
vars:
  starts: { assistant: { id: msg_N, parent: msg_B } }
  ended: { notice: { method: turn/ended } }
sweep:
  case:
    - name: history-fails
      steps:
        - tell: { to: opencode, call: history, do: { status: 500 } }
        - expect: { event: { opencode.abort: {} }, since: sent, at: 3s }
        - tell: { to: opencode, emit: [deleted] }
    - name: starts-in-a-gap-after-the-look
      steps:
        - tell: { to: opencode, call: history, do: hold-answer }
        - expect: { event: { opencode.answer: { call: history, state: held } } }
        - tell: { to: opencode, stream: cut }
        - wait: 100ms
        - tell: { to: opencode, release: true, emit: [{ assistant: { id: msg_N, parent: msg_B, finish: stop } }, idle] }
        - expect: { event: $ended, since: sent, at: 3500ms }
        - never: { opencode.abort: {} }
    - name: stream-is-behind-a-snapshot
      steps:
        - tell: { to: opencode, stream: cut, emit: [$starts] }
        - wait: 1s
        - tell: { to: opencode, emit: [{ assistant: { id: msg_M, parent: msg_A, finish: stop } }, idle] }
        - expect: { event: $ended, at: 1s }
    - name: stream-has-caught-up
      steps:
        - tell: { to: opencode, stream: cut, emit: [$starts] }
        - wait: 1s
        - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B, finish: stop } }, idle] }
        - expect: { event: $ended, at: 0s }
    - name: stream-was-never-behind
      steps:
        - tell: { to: opencode, emit: [$starts] }
        - wait: 100ms
        - tell: { to: opencode, stream: cut }
        - wait: 1s
        - tell: { to: opencode, emit: [idle] }
        - expect: { event: $ended, at: 0s }
    - name: one-abort-for-an-interrupt
      steps:
        - interrupt: { session: s }
        - expect: { event: { opencode.abort: {} } }
        - wait: 100ms
        - tell: { to: opencode, emit: [$starts] }
        - wait: 100ms
        - tell: { to: opencode, emit: [idle] }
        - expect: { event: $ended, at: 0s }
        - expect: { events: { opencode.abort: {} }, count: 1 }
steps:
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - ${case.steps}
