# The handoff had nothing to do, and the owner was killed while its outcome was being stored.
format: 1
id: owner-ends-during-an-idle-handoff
seed: 30015718
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: own-a, pane: p }
  - fault: { by: runtime, before: { file-sync: "*/leases" }, do: { kill: p } }
  - handoff: { session: own-a, to: terminal, operation: once }
