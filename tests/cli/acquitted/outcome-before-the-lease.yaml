# The session had no lease to store an outcome in, and got one while the answer was on its way.
format: 1
id: outcome-before-the-lease
seed: 0
best-effort: true
steps:
  - cell-execute: {}
  - freeze: runtime
  - panes: { own-6: {} }
  - adopt: { session: own-6, pane: own-6 }
  - repeat: { times: 2, var: round, steps: [{ handoff: { session: own-6, to: native, operation: "op-${round}" } }] }
  - hold: { by: runtime, before: { pipe-write: runtime.stdout }, nth: 3, as: race }
  - thaw: runtime
  - release: race
  - restart: runtime
  - handoff: { session: own-6, to: terminal, operation: op-2 }
