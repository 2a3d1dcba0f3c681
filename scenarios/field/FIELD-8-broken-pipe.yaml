# The provider went away just before a write, and the unhandled EPIPE took down the host and its other
# sessions.
format: 1
id: FIELD-8
summary: A failed write fails that prompt alone, and the prompt can be tried again.
sweep:
  case:
    - { name: exits, steps: [ { kill: codex } ] }
    - { name: closes-stdin, steps: [ { tell: { to: codex, close: stdin } } ] }
steps:
  - open-session: { session: other, provider: codex }
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - hold: { actor: p, before: { pipe-write: codex.stdin } }
  - prompt: { as: p, session: s, message: a, text: hello }
  - reached: p
  - ${case.steps}
  - release: p
  - expect: { result: p, error: { code: provider-exited } }
  - never: { notice: { params: { session: other } } }
  - prompt: { session: other, text: hello }
    ok: { status: started }
  - prompt: { session: s, message: a, text: hello }
    ok: { status: started }
  - expect: { events: { spawn: { name: runtime } }, count: 1 }
