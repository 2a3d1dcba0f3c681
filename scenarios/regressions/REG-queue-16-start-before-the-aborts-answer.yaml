# The abort found the session idle, and the message began before the abort was answered. The turn ended, and the run went on.
format: 1
id: REG-queue-16
summary: A message that starts while an interrupt is being answered is aborted too.
given:
  scripts: { opencode: { otherwise: [stall], lag: 10ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - tell: { to: opencode, call: abort, do: hold-answer }
  - interrupt: { session: s }
  - wait: 20ms
  - tell: { to: opencode, release: true }
  - expect: { event: { opencode.assistant: { error: MessageAbortedError } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: interrupted } } } }
