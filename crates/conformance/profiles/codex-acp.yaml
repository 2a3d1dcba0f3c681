# The ACP adapter for Codex starts Codex, which reads the same files as on its own.
format: 1
like: codex
env:
  # The default mode has a second model approve commands instead of asking the client.
  INITIAL_AGENT_MODE: read-only
