# An owner that exited while its pane was being found again kept the lease until the next periodic check.
format: 1
id: REG-ownership-27
summary: A lease is released at once if its owner exits during recovery.
given: { panes: { p: {} } }
steps:
  - adopt: { session: s, pane: p }
  - reload-panes: {}
  - fault: { by: runtime, after: { frame: runtime.stdout }, do: { kill: p } }
  - expect: { event: { exit: {}, by: codex }, within: 11s }
  - expect: { event: { notice: { method: owner/exited } }, within: 1s }
