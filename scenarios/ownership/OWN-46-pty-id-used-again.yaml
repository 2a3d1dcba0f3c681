# A UI gives the id of a closed pty to a new one. Only the incarnation tells them apart.
format: 1
id: OWN-46
summary: A new pty with the id of an owner's is neither shut nor closed on that owner's account.
after: OWN-1
steps:
  - kill: runtime
  - tell: { to: ui, close: p }
  - panes: { p: { runs: shell } }
  - hold: { by: runtime, before: process-read, as: probe }
  - restart: runtime
  - reached: probe
  - type: { pane: p, text: "typed\r" }
  - expect: { event: { shell.line: { text: typed } } }
  - release: probe
  - recover-owner: { session: s }
    ok: { status: released }
  - close-terminal: { session: s }
  - never: { callback: { method: ui/close-terminal } }
