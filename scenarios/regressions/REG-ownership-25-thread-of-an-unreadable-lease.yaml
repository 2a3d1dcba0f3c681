# The first session's lease could not be read after a restart, so a second session got its thread too.
format: 1
id: REG-ownership-25
summary: A lease that cannot be read still holds its session's thread.
vars: { thread: 0199a213-81c0-7800-8aa1-00000000000a }
given: { panes: { p: { thread: $thread }, q: { thread: $thread } } }
steps:
  - adopt: { session: a, pane: p }
  - fault: { by: runtime, before: { file-read: "*/leases/a.json" }, times: always, do: { error: EIO } }
  - restart: runtime
  - adopt: { session: b, pane: q }
    error: { code: conflict, message: { $ends: is held by session a } }
