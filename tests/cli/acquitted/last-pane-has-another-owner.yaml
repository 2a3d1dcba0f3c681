# Another session had adopted the pane of the last owner, so it stayed open.
format: 1
id: last-pane-has-another-owner
seed: 0
best-effort: true
given:
  panes: { p: {} }
steps:
  - adopt: { session: own-b, pane: p, as: own-3 }
  - wait: 1s
  - swap: { process: p }
  - adopt: { session: own-a, pane: p }
  - close-terminal: { session: own-b }
