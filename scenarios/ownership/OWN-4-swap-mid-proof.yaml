# Codex was restarted in the pane while it was being proved. The new process gave the right answer,
# and the lease went to the old one, which was dead.
format: 1
id: OWN-4
summary: A process swapped in during the proof fails the adoption.
like: OWN-1
steps:
  - hold: { actor: x, before: { pty-write: p } }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - swap: { process: p, after: 10s }
  - release: x
  - expect: { result: x, error: process-changed }
  - expect: { event: { tui.status: { thread: $thread } } }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
  - expect: { events: { file-write: { text: { $parse: { record: { status: released } } } } }, count: 1 }
