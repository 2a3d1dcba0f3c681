# An adoption could not write the session's record, and the next terminal was opened with no workspace.
format: 1
id: REG-ownership-19
summary: A terminal opens in its lease's workspace if the session has no record.
given: { panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } } }
steps:
  - fault: { by: runtime, before: { rename: "*/sessions/*" }, do: { error: ENOSPC } }
  - adopt: { session: s, pane: p }
    error: store
  - handoff: { session: s, to: terminal }
  - expect: { event: { callback: { method: ui/open-terminal, params: { workspace: $root } } } }
