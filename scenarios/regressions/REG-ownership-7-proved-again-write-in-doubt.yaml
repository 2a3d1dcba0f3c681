# After a crash the reservation was proved again. The write that made it live landed but reported an error,
# and the runtime released the lease of an owner that was alive.
format: 1
id: REG-ownership-7
summary: A reservation that went live despite an error keeps its owner.
like: OWN-1
steps:
  - fault: { by: runtime, after: { file-write: "*/sessions/*" }, do: kill }
  - adopt: { session: s, pane: p, thread: $thread }
    error: lost
  - fault: { by: runtime, after: { rename: "*/leases/*" }, nth: 2, do: { error: ENOSPC } }
  - restart: runtime
  - expect: { event: { log: { message: a reservation was not proved again } } }
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
