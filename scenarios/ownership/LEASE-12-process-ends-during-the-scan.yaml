# Processes come and go while the table is read, and one that has gone carries no token.
format: 1
id: LEASE-12
summary: A process that cannot be read because it has just ended does not keep a reservation.
like: OWN-1
steps:
  - fault: { by: runtime, before: { file-write: "*/leases/*" }, nth: 2, do: { error: ENOSPC } }
  - fault: { by: runtime, before: pty-write, do: { error: EIO } }
  - adopt: { session: s, pane: p, thread: $thread }
    error: pty-failed
  - get-owner: { session: s }
    ok: { status: reserved, fence: 1 }
  - next-pid: 4242
  - start: puppet
  - hold: { actor: x, after: process-list }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - reached: x
  - kill: puppet
  # The puppet is the last in the list.
  - fault: { actor: x, before: process-env, nth: 6, do: { error: EIO } }
  - release: x
  - expect: { result: x, ok: { status: live, fence: 2 } }
  - expect: { event: { process-env: { pid: 4242, error: EIO } }, since: x }
  - expect: { event: { mark: { name: reservation-superseded } }, since: x }
