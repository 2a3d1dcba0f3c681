# A stop looked for stray processes only among those that started after the provider. With a reused pid, the
# provider's start time was later than its helper's, so the helper was left running. INV-7 judges this.
format: 1
id: REG-sessions-1
summary: A stop finds a detached helper whose start time is before its provider's.
pid-pool: 2
steps:
  - fault: { by: runtime, after: file-write, do: power-loss }
  - open-session: { session: a }
    error: lost
  - open-session: { session: b, provider: codex }
  - tell: { leave-child: session, to: codex }
