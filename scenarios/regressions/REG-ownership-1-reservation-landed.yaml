# The write of a reservation reported an error after its rename had happened. The adoption gave up,
# and left the session reserved on disk.
format: 1
id: REG-ownership-1
summary: A reservation whose write failed but landed is released.
given:
  panes: { p: {} }
steps:
  - fault: { by: runtime, after: { rename: "*/leases/*" }, do: { error: ENOSPC } }
  - adopt: { session: s, pane: p }
    error: store
  - expect: { file: runtime/store/leases/s.json, json: { record: { fence: 1, status: released } } }
