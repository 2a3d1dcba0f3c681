# The ACP adapter for Claude starts Claude Code, which reads the same settings as on its own.
format: 1
like: claude
