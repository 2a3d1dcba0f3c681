# The UI will not list its panes, so the terminal of a broken launch cannot be found and closed.
format: 1
id: launch-cannot-be-listed
seed: 0
best-effort: true
steps:
  - open-session: { session: own-a, provider: codex }
  - freeze: ui
  - handoff: { as: own-2, session: own-a, to: terminal }
  - restart: runtime
  - thaw: ui
  - tell: { refuse: [ui/list-panes], to: ui }
  - close-terminal: { session: own-a }
