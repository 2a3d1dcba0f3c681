# A release reported an error and landed. The next try found a newer fence, and left the pane bound.
format: 1
id: REG-ownership-13
summary: A pane is freed and the exit is told, also if the write of the release reports an error.
steps:
  - panes: { own-4: {} }
  - adopt: { session: own-4, pane: own-4 }
  - fault: { by: runtime, before: { file-sync: "*/leases" }, do: { error: EIO } }
  - kill: own-4
  - wait: 40s
  - list-panes: {}
  - expect: { events: { notice: { method: owner/exited } }, count: 1 }
