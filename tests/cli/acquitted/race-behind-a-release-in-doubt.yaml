# Two adoptions find the pane still bound, since its release reported an error.
format: 1
id: race-behind-a-release-in-doubt
seed: 0
best-effort: true
given:
  panes: { p: {} }
steps:
  - adopt: { session: own-b, pane: p }
  - fault: { by: runtime, before: { file-sync: "*/leases" }, do: { error: EIO } }
  - swap: { process: p }
  - hold: { by: runtime, before: { pipe-write: runtime.stdout }, as: race }
  - adopt: { session: own-a, pane: p, as: own-2 }
  - adopt: { session: own-a, pane: p }
