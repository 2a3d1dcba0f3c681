# Neither of the first session's files could be read after a restart, so a second session got its thread too.
format: 1
id: REG-ownership-30
summary: While a lease and its session's record are both unreadable, other sessions can only begin new threads.
vars: { thread: 0199a213-81c0-7800-8aa1-00000000000a, other: 0199a213-81c0-7800-8aa1-00000000000b }
given: { panes: { p: { thread: $thread }, q: { thread: $thread }, r: { thread: $other } } }
steps:
  - adopt: { session: a, pane: p }
  - fault: { by: runtime, before: { file-read: "*/leases/a.json" }, times: always, do: { error: EIO } }
  - fault: { by: runtime, before: { file-read: "*/sessions/a.json" }, do: { error: EIO } }
  - restart: runtime
  - adopt: { session: b, pane: q }
    error: { code: reconciling, message: { $contains: may be held by session a } }
  - open-session: { session: new, provider: codex }
  - wait: 5s
  - adopt: { session: c, pane: r }
