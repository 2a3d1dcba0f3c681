# The fake changes its rollout during a turn, and wipes its screen as it ends, so nothing shows the turn.
format: 1
id: rollout-changed-mid-turn
seed: 1
best-effort: true
given:
  settings: {}
  scripts: { codex: { otherwise: [stall], tui: { generation: full-screen } } }
  panes: { p: {} }
steps:
  - adopt: { session: own-a, pane: p }
  - terminal-prompt: { as: own-2, session: own-a, text: "Prompt own 2 first" }
  - wait: 1s
  - tell: { backtrack: true, to: p }
  - terminal-prompt: { session: own-a, text: "Prompt own 4" }
  - wait: 1200ms
  - close-terminal: { session: own-a }
