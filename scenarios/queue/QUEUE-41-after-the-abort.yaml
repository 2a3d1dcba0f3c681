# What the server does between an abort and the next start decides how long each message behind it must wait.
format: 1
id: QUEUE-41
summary: A replay is given up on time, and the next message's recovery begins when its place in line says so.
after: QUEUE-30
given:
  settings: { queue: { next_recovery_delay: 1s, call_tries: 1 } }
vars:
  aborted: [{ assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }, idle]
  starts: { assistant: { id: msg_N, parent: msg_B } }
  replayed: { opencode.prompt: { body: { messageID: msg_B } } }
  given-up: { notice: { method: prompt/undelivered, params: { message: B, maybe_delivered: true } } }
  failed: { notice: { method: turn/ended, params: { status: failed, error: { $starts: message B is undelivered } } } }
  next: { session: s, message: C, text: Message C }
sweep:
  case:
    - name: never-starts
      steps:
        - tell: { to: opencode, emit: $aborted }
        - expect: { event: $given-up, since: abort, at: 30s }
        - expect: { event: $failed, at: 0s }
    - name: runs-without-it
      steps:
        - tell: { to: opencode, emit: $aborted }
        - wait: 2s
        - tell: { to: opencode, emit: [busy, idle] }
        - expect: { event: $given-up, since: abort, at: 3s }
    - name: ran-before-the-answer
      steps:
        - tell: { to: opencode, call: prompt, do: hold-answer }
        - tell: { to: opencode, emit: $aborted }
        - expect: { event: $replayed }
        - tell: { to: opencode, emit: [busy, idle] }
        - wait: 2s
        - tell: { to: opencode, release: true }
        - expect: { event: $given-up, since: abort, at: 3s }
    - name: idle-comes-after-the-replay
      steps:
        - expect: { event: $replayed, since: abort, at: 10s }
        - tell: { to: opencode, emit: [idle] }
        - expect: { event: $failed, since: abort, at: 40s }
    - name: another-error-is-not-the-abort
      steps:
        - tell: { to: opencode, emit: [{ assistant: { id: msg_M, parent: msg_A, error: APIError } }, idle] }
        - expect: { event: $replayed, since: abort, at: 5s }
    - name: next-is-lined-up
      steps:
        - prompt: $next
        - tell: { to: opencode, emit: $aborted }
        - expect: { event: $replayed }
        - tell: { to: opencode, emit: [busy, $starts] }
        - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
        - tell: { to: opencode, emit: [{ step-finish: msg_N }] }
        - expect: { event: { opencode.abort: {} }, since: abort, at: 1s }
    - name: next-is-lined-up-after-a-failure
      steps:
        - prompt: $next
        - tell: { to: opencode, call: prompt, do: { status: 500 } }
        - tell: { to: opencode, emit: $aborted }
        - expect: { event: $given-up }
        - expect: { event: { opencode.abort: {} }, since: abort, at: 1s }
    # It gets its whole timeout, and the abort's second idle does not pass for the end of its run.
    - name: next-finds-the-session-idle
      steps:
        - prompt: $next
        - wait: 500ms
        - tell: { to: opencode, emit: { $join: [[$starts], $aborted] } }
        - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
        - tell: { to: opencode, emit: [idle] }
        - expect: { event: { opencode.abort: {} }, since: abort, at: 3500ms }
    - name: next-finds-it-busy
      steps:
        - prompt: $next
        - tell: { to: opencode, emit: [idle, $starts, { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }] }
        - expect: { event: { opencode.abort: {} }, since: abort, at: 1s }
    - name: runs-on-and-ends
      steps:
        - tell: { to: opencode, emit: [idle, $starts, { assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }] }
        - wait: 500ms
        - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B, finish: stop } }, { type: session.idle }] }
        - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, at: 0s }
steps:
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: $replayed }
  - expect: { event: { opencode.abort: {} }, as: abort }
  - ${case.steps}
  - tell: { to: opencode, emit: [deleted] }
