# The only write of the lease landed and reported an error, and the runtime could not read it back.
format: 1
id: first-lease-in-doubt
seed: 0
best-effort: true
given:
  panes: { p: {} }
steps:
  - fault: { by: runtime, before: { file-sync: "*/leases" }, times: 3, do: { error: EIO } }
  - adopt: { session: own-a, pane: p }
  - wait: 40s
  - recover-owner: { session: own-a }
