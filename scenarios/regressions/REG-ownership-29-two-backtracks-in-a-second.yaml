# The names of the two rollouts had one time, so their random ids decided which was taken for the newer.
format: 1
id: REG-ownership-29
summary: Of two backtracks in one second, the later one's rollout is the thread's.
given:
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: s, pane: p }
  - tell: { to: p, backtrack: true }
  - terminal-prompt: { session: s, text: first }
  - tell: { to: p, backtrack: true }
  - terminal-prompt: { session: s, text: second }
  - close-terminal: { session: s }
    ok: { rollout: { $contains: _ } }
