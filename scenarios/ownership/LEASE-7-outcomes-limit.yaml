# A lease that remembered every operation would grow without end.
format: 1
id: LEASE-7
summary: A lease remembers its last 64 operations, and no more.
after: OWN-1
steps:
  - repeat:
      times: 63
      var: n
      steps: [{ adopt: { session: s, pane: p, thread: $thread, operation: "later-${n}" }, error: conflict }]
  - restart: runtime
  - recover-owner: { session: s }
  - adopt: { session: s, pane: p, operation: first }
    error: operation-conflict
  - adopt: { session: s, pane: p, thread: $thread, operation: one-more }
    error: conflict
  - adopt: { session: s, pane: p, operation: first }
    error: conflict
