# The message's own timeout has not passed when the run ends.
format: 1
id: timeout-longer-than-the-run
seed: 0
best-effort: true
steps:
  - settings: { queue: { interrupt_timeout: 1m } }
  - scripts: { opencode: { manual: true } }
  - open-session: { session: s }
    ok: {}
  - prompt: { session: s, text: "Is the bridge safe?" }
