# Claude Code. In its default mode it asks before it runs a command that writes.
format: 1
env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_MAX_RETRIES: "1"
files:
  .claude/settings.json:
    permissions: { defaultMode: default }
start-timeout: 30s
