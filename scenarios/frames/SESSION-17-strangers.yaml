# Root can see kernel threads, whose environment cannot be read. After a crash, each stop failed on one.
format: 1
id: SESSION-17
summary: Processes that are not the runtime's do not keep a session from being opened again.
sweep:
  kind: [kernel-thread, other-user]
  provider: [codex, opencode]
steps:
  - open-session: { session: s, provider: $provider }
  - stranger: $kind
  - restart: runtime
  - open-session: { session: s }
  - stop-session: { session: s }
