# A lease that held every operation would grow without end, and one that forgot the oldest would run it again.
format: 1
id: LEASE-7
summary: A lease holds its last 64 operations, and an older one still gets its first outcome.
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
  - expect: { file: runtime/store/leases/s.json, text: { $not: { $contains: '"first"' } } }
  - restart: runtime
  - adopt: { session: s, pane: p, operation: first }
    error: operation-conflict
  - adopt: { session: s, pane: p, thread: $thread, operation: first }
    ok: { fence: 1, status: live }
