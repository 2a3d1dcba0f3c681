# Codex writes nothing for a thread until its first turn, so a thread that had been reported could not be
# resumed.
format: 1
id: SESSION-3
summary: A Codex thread that has had no turn is restored.
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - restart: runtime
  - restore: { session: s }
    ok: { thread: "${thread}" }
