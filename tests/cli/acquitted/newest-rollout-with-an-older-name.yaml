# The clock is set back before a backtrack, so the newest rollout has the earlier name.
format: 1
id: newest-rollout-with-an-older-name
seed: 0
best-effort: true
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: own-a, pane: p }
  - clock: { step: "-2h" }
  - tell: { backtrack: true, to: p }
  - terminal-prompt: { session: own-a, text: "Prompt own 1" }
  - swap: { process: p }
  - handoff: { session: own-a, to: terminal }
