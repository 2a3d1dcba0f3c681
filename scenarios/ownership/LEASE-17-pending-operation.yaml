# The caller of a handoff that a crash cut short asks again, and must hear of that handoff and no other.
format: 1
id: LEASE-17
summary: An operation under way keeps its id through other operations and a restart, and gets the handoff's outcome.
like: OWN-1
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - hold: { actor: x, before: signal }
  - handoff: { as: x, session: s, to: native, operation: mine }
  - reached: x
  - adopt: { session: s, pane: nowhere, operation: other }
    error: no-pane
  - expect: { file: runtime/store/leases/s.json, json: { record: { pending: { id: mine } } } }
  - kill: runtime
  - hold: { by: runtime, before: process-read, as: probe }
  - restart: runtime
  - reached: probe
  - handoff: { session: s, to: terminal, operation: mine }
    error: { code: operation-conflict, message: { $contains: first used for another request } }
  - handoff: { session: s, to: terminal, operation: third }
    error: reconciling
  - release: probe
  - recover-owner: { session: s }
    ok: { $and: [{ status: live, fence: 3, owner: { kind: native } }, { $save: lease }] }
  - stop-session: { session: s }
  - handoff: { session: s, to: native, operation: mine }
    ok: ${lease}
