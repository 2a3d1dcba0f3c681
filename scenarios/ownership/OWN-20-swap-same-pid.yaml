# The replacement for a process that died mid-proof got the same pid, and passed for it.
format: 1
id: OWN-20
summary: A process swapped in during the proof is noticed even if it has the same pid.
like: OWN-1
steps:
  - hold: { actor: x, before: { pty-write: p } }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - swap: { process: p, pid: same, after: 10s }
  - release: x
  - expect: { result: x, error: process-changed }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
  - expect: { events: { file-write: { text: { $parse: { record: { status: released } } } } }, count: 1 }
