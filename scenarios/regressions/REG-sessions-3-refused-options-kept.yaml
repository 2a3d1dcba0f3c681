# An `open-session` that failed left its options behind, so every later launch of the session failed too.
format: 1
id: REG-sessions-3
summary: A session keeps its options when opening it with others fails.
steps:
  - open-session: { session: s, provider: codex }
  - open-session: { session: s, workspace: missing }
    error: spawn-failed
  - restart: runtime
  - prompt: { session: s, text: hello }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
