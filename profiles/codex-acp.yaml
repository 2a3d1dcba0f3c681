# The ACP adapter for Codex starts Codex, which reads the same files as on its own.
format: 1
like: codex
