# The loser of two racing adoptions once unbound the pane that the winner was proving.
format: 1
id: OWN-6
summary: The loser of two adoptions cleans up without touching the winner's claim or lease.
like: OWN-1
steps:
  - hold: { actor: x, before: { pty-write: p } }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - hold: { actor: y, before: { pty-write: p } }
  - adopt: { as: y, session: s, pane: p, thread: $thread }
  - reached: y
  - release: x
  - expect: { result: x, error: stale-fence }
  - get-owner: { session: s }
    ok: { status: reserved, fence: 2 }
  - list-panes: { as: between }
  - expect: { result: between }
  - release: y
  - expect: { result: y, ok: { status: live, fence: 2 } }
  - expect: { result: between, ok: { panes: [{ binding: { fence: 2, state: claimed } }] } }
  - expect: { event: { pty-write: { text: { $contains: /status } }, actor: y } }
  - never: { pty-write: {}, actor: x }
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, fence: 2, state: settled } }] }
