# A power loss emptied the rollout, so the reservation cannot be proved again.
format: 1
id: rollout-lost-before-the-proof
seed: 0
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: own-a, pane: p }
  - handoff: { session: own-a, to: native }
  - fault: { by: runtime, after: pty-write, do: power-loss }
  - handoff: { session: own-a, to: terminal }
  - handoff: {}
  - restart: runtime
