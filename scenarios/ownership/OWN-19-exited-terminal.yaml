# Waiting for a terminal that had already exited timed out, and stopping it was an error.
format: 1
id: OWN-19
summary: A terminal whose process has exited is reported as exited, and closing it succeeds.
after: OWN-12
steps:
  - kill: codex
  - wait-idle: { session: s }
    ok: { status: exited }
  - close-terminal: { session: s }
    ok: { rollout: $rollout }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
  - list-panes: {}
    ok: { panes: [] }
