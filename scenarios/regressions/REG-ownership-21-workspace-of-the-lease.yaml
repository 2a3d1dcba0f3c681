# The session had no record, so a second adoption moved its lease to the default workspace.
format: 1
id: REG-ownership-21
summary: An adoption that names no workspace keeps the lease's.
given: { files: { desk/a: x }, panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a, workspace: desk } } }
steps:
  - fault: { by: runtime, before: { rename: "*/sessions/*" }, do: { error: ENOSPC } }
  - adopt: { session: s, pane: p, workspace: desk }
    error: store
  - adopt: { session: s, pane: p }
  - expect: { file: runtime/store/leases/s.json, json: { record: { home: { workspace: "${root}/desk" } } } }
