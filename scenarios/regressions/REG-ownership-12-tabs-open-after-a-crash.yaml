# A crash left the status tabs open. Codex never looked ready, and was killed.
format: 1
id: REG-ownership-12
summary: A reservation is proved again, also if its status tabs are open.
best-effort: true
given:
  scripts: { codex: { tui: { generation: full-screen } } }
steps:
  - panes: { own-4: { thread: 0199a213-81c0-7800-8aa1-00001ce2970b, env: { CODEX_HOME: "${root}/accounts/own-4" } } }
  - adopt: { session: own-4, pane: own-4, account: accounts/own-4/ }
  - handoff: { session: own-4, to: native }
  - freeze: runtime
  - handoff: { session: own-4, to: terminal }
  - thaw: runtime
  - wait: 250ms
  - restart: runtime
