# The UI refused to close the pane of a process that no lease had recorded.
format: 1
id: pane-that-the-ui-keeps-open
seed: 0
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: own-a, pane: p }
  - tell: { refuse: [ui/close-terminal], to: ui }
  - handoff: { session: own-a, to: native }
  - fault: { by: runtime, before: { rename: "*/leases/*" }, nth: 4, do: kill }
  - handoff: { session: own-a, to: terminal }
  - get-owner: {}
  - close-terminal: { session: own-a }
