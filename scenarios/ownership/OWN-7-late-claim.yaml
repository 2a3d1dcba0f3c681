# An attempt that stalled before claiming woke up after another had finished, took the pane from
# its proven owner, and then unbound it on the way out.
format: 1
id: OWN-7
summary: A stale attempt cannot claim a pane that is settled.
like: OWN-1
steps:
  # Between reserving and claiming, an attempt checks that the pane is still open.
  - hold: { actor: x, before: process-read }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - get-owner: { session: s }
    ok: { status: reserved, fence: 1 }
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { $and: [{ status: live, fence: 2 }, { $save: lease }] }
  - release: x
  - expect: { result: x, error: $any }
  - list-panes: {}
    ok: { panes: [{ binding: { session: s, fence: 2, state: settled } }] }
  - get-owner: { session: s }
    ok: $lease
  - never: { pty-write: {}, actor: x }
