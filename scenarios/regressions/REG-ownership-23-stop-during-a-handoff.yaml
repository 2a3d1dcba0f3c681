# The handoff failed, and its rollback started the provider that the caller had just stopped.
format: 1
id: REG-ownership-23
summary: A rollback does not undo a `stop-session`.
given:
  scripts: { codex: { ignores: [term, end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
  - prompt: { session: s, text: hi }
  - wait: 2s
  - tell: { to: ui, refuse: [ui/open-terminal] }
  - handoff: { session: s, to: terminal, as: h }
  - settle
  - stop-session: { session: s }
  - wait: 40s
  - session-status: { session: s }
    ok: { running: false }
