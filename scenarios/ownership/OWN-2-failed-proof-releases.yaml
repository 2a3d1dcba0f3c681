# A failed proof once kept its reservation, and the session could not be adopted again.
format: 1
id: OWN-2
summary: A failed proof frees the pane and the reservation, and a later adoption succeeds.
like: OWN-1
given:
  scripts: { codex: { tui: { hides-thread: true } } }
  settings: { ownership: { proof_timeout: 3s } }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
    error: proof-failed
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
  - get-owner: { session: s }
    ok: { status: released, owner: null }
  - expect: { events: { file-write: { text: { $parse: { record: { status: released } } } } }, count: 1 }
  - tell: { to: p, set: { hides-thread: false } }
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live, fence: 2 }
