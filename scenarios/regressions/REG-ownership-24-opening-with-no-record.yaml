# The adoption stored its lease and not its session. Opening the session then began a second thread, which the lease refused for good.
format: 1
id: REG-ownership-24
summary: A session with no record is opened on the thread of its lease.
vars: { thread: 0199a213-81c0-7800-8aa1-00000000000a }
given: { panes: { p: { thread: $thread } } }
steps:
  - fault: { by: runtime, before: { rename: "*/sessions/*" }, do: { error: ENOSPC } }
  - adopt: { session: s, pane: p }
    error: store
  - kill: p
  - open-session: { session: s, provider: codex }
    ok: { thread: $thread }
  - handoff: { session: s, to: terminal }
