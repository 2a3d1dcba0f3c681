# When the clean-up after a failed proof failed too, the caller heard only of the store, and
# nothing said why the session stayed reserved.
format: 1
id: OWN-3
summary: A release that fails is logged, and the caller still gets the proof's error.
like: OWN-2
steps:
  - fault: { actor: x, before: { rename: runtime/store/leases/s.json }, nth: 2, do: { error: ENOSPC } }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { result: x, error: proof-failed }
  - get-owner: { session: s }
    ok: { status: reserved, fence: 1, token: { $save: token } }
  - expect:
      events: { log: { level: warn } }
      are:
        - log: { fields: { session: s, fence: 1, token: $token, reason: { $contains: No space left } } }
  - fault: { by: runtime, before: process-list, do: { error: EACCES }, times: always }
  - adopt: { session: s, pane: p, thread: $thread }
    error: ownership-unknown
