# The TERM failed, and the KILL that followed in due time was held up.
format: 1
id: term-fails-and-kill-is-held
seed: 0
best-effort: true
given:
  panes: { p: {} }
  scripts: { codex: { tui: { loads-for: 1s } } }
  settings: { ownership: { ready_timeout: 1s, kill_after: 700ms } }
steps:
  - open-session: { session: own-b, provider: codex }
  - fault: { by: runtime, before: signal, nth: 4, do: { delay: 1s } }
  - handoff: { as: own-5, session: own-b, to: terminal }
  - fault: { actor: own-5, before: signal, do: { error: EPERM } }
  - wait: 2.5s
