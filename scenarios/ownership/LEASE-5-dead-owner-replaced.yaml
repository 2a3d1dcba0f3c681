# A newcomer may find the owner dead before the lease's watcher has removed it.
format: 1
id: LEASE-5
summary: Taking over from a dead owner raises the fence twice, whoever notices the death.
like: OWN-1
given:
  panes: { other: { runs: codex, thread: $thread } }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { fence: 1 }
  - fault: { by: runtime, before: { file-write: "*/leases/*" }, do: { error: ENOSPC } }
  - kill: p
  - expect: { event: { log: { message: a lease was not updated } } }
  - adopt: { session: s, pane: other, thread: $thread }
    ok: { status: live, fence: 3, owner: { place: { pane: other } } }
