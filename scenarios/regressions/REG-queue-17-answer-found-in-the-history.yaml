# After an error with no idle, the proxy asked for the history just as a second message was answered. It kept the error.
format: 1
id: REG-queue-17
summary: A later answer makes a turn a success, also if the history shows it before the events do.
given:
  scripts: { opencode: { turns: [[{ wait: 70ms }, { fail: 400 }], { say: Done }], lag: 1ms, ending: [error] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - wait: 1070ms
  - prompt: { session: s, text: second }
    ok: { status: steered, turn: { $save: turn } }
  - expect: { event: { notice: { method: turn/ended, params: { turn: $turn, status: completed } } } }
