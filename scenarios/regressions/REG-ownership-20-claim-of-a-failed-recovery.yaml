# A recovery's claim outlived the lease, so the pane took no keys for good.
format: 1
id: REG-ownership-20
summary: A pane is free once its owner has gone, also if a recovery and the release both reported errors.
given: { panes: { p: {} } }
steps:
  - adopt: { session: s, pane: p }
  - fault: { by: runtime, after: { rename: "*/leases/*" }, times: 3, do: { error: ENOSPC } }
  - recover-owner: { session: s }
    error: reconciling
  - kill: p
  - wait: 40s
  - list-panes: {}
    ok: { panes: [{ binding: null }] }
