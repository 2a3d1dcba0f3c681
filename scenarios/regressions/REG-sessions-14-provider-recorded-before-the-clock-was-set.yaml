# Start times move with the clock. The next runtime had the provider's pid and, as it read it, the provider's start time.
format: 1
id: REG-sessions-14
summary: After the clock is set back, a process that has a dead provider's pid is not taken for that provider.
pid-pool: 2
steps:
  - open-session: { session: s, provider: codex }
  - kill: runtime
  - restart: runtime
  - wait: 2s
  - clock: { step: "-2s" }
  - restart: runtime
  - stop-session: { session: s }
  - never: { signal: {}, by: runtime }
