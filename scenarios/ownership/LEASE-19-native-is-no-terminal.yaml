# The chat view's provider is an owner too, but it has no pane to ask about or to close.
format: 1
id: LEASE-19
summary: A native owner is no terminal, also once a stop has released its lease.
steps:
  - open-session: { session: s, provider: codex }
  - terminal-status: { session: s }
    error: no-terminal
  - close-terminal: { session: s }
    error: no-terminal
  - stop-session: { session: s }
  - get-owner: { session: s }
    ok: { status: released, fence: 2 }
  - terminal-status: { session: s }
    error: no-terminal
  - never: { notice: { method: owner/exited } }
