# A handoff recorded its refusal in a reservation that another request had left.
format: 1
id: refusal-recorded-in-a-reservation
seed: 0
best-effort: true
given:
  panes: { q: { runs: shell } }
steps:
  - fault: { by: runtime, before: { file-open: "*/leases/*" }, nth: 2, do: { error: EMFILE } }
  - adopt: { session: own-a, pane: q, as: own-1 }
  - wait: 36s
  - handoff: { session: own-a, to: native, operation: once }
