# The new rollout's name sorted first, so the old one, whose turn had ended, made a busy terminal look idle.
format: 1
id: REG-ownership-26
summary: The rollout of a backtrack is the newer one, whatever time its name has.
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
  scripts: { codex: { otherwise: [stall] } }
steps:
  - adopt: { session: s, pane: p }
  - clock: { step: "-2h" }
  - tell: { to: p, backtrack: true }
  - terminal-prompt: { session: s, text: work }
  - wait: 2s
  - terminal-status: { session: s }
    ok: { status: busy }
