# The held answer to an abort is let go at the instant at which the proxy gives the call up.
format: 1
id: answer-as-the-call-times-out
seed: 5413300
best-effort: true
given:
  settings: { queue: { interrupt_timeout: 1ms } }
  scripts: { opencode: { turns: [{ when: endless, do: [stall] }], lag: 2ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: endless }
  - tell: { to: opencode, call: abort, do: hold-answer }
  - prompt: { session: s, text: next }
  - wait: 10001ms
  - tell: { to: opencode, release: true }
  - wait: 1s
