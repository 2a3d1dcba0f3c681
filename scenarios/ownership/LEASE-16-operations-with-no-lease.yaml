# An operation that fails before its session has a lease has no record to be stored in.
format: 1
id: LEASE-16
summary: With no lease an outcome is kept until the runtime exits, and a "not yet" is never kept.
like: OWN-1
steps:
  - adopt: { session: s, pane: q, operation: one }
    error: no-pane
  - adopt: { session: s, pane: q, operation: two }
    error: no-pane
  - panes: { q: { runs: codex, thread: $thread } }
  - adopt: { session: s, pane: q, operation: one }
    error: no-pane
  - adopt: { session: s, pane: p, operation: one }
    error: operation-conflict
  - restart: runtime
  - adopt: { session: s, pane: q, operation: one }
    ok: { status: live, fence: 1 }
  - reload-panes: {}
  - handoff: { session: s, to: native, operation: three }
    error: reconciling
  - recover-owner: { session: s }
  - handoff: { session: s, to: native, operation: three }
    ok: { fence: 3, owner: { kind: native } }
