# A caller that never heard the answer sends its request again, perhaps to a new runtime.
format: 1
id: OWN-28
summary: A repeated operation id gets its first outcome, and a reused one is refused.
after: OWN-1
steps:
  - expect: { event: { reply: { method: adopt, result: { $save: first } } }, since: start }
  - moment: done
  - adopt: { session: s, pane: p, thread: $thread, operation: first }
    ok: ${first}
  - restart: runtime
  - adopt: { session: s, pane: p, thread: $thread, operation: first }
    ok: ${first}
  - adopt: { session: s, pane: p, operation: first }
    error: operation-conflict
  - recover-owner: { session: s }
    ok: { fence: 1, token: $token }
  - never: { event: { pty-write: {} }, since: done }
