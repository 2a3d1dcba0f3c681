# A pane belongs to one session, and a session to one pane, for as long as the owner lives.
format: 1
id: OWN-27
summary: Neither another session nor another pane can displace a live owner.
after: OWN-1
steps:
  - panes: { q: { runs: codex, thread: $thread } }
  - get-owner: { session: s }
    ok: { $save: lease }
  - moment: settled
  - adopt: { session: other, pane: p }
    error: conflict
  - adopt: { session: s, pane: q, thread: $thread }
    error: conflict
  - never: { event: { pty-write: {} }, since: settled }
  - get-owner: { session: s }
    ok: ${lease}
  - list-panes: {}
    ok: { panes: [{ pane: p, binding: { session: s, fence: 1, state: settled } }, { pane: q, binding: null }] }
