# The lease of a provider that outlived its runtime goes to a new one, which the restore then replaces.
# MODEL-providers saw no cause for that second stop.
format: 1
id: REG-sessions-4
summary: A restore after a crash replaces the provider that survived it.
given:
  scripts: { codex: { ignores: [end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - kill: runtime
  - restore: { session: s }
    ok: { thread: $thread }
