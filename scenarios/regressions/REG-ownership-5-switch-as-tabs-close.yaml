# Codex moved to another thread after the proof had read the id and pressed Escape, and redrew the tabs
# before closing them. INV-5 took that redraw for the proof. A proof says nothing of what follows it.
format: 1
id: REG-ownership-5
summary: A change of thread while the status tabs close comes after the proof.
vars: { first: 0199a213-81c0-7800-8aa1-00000000000a, second: 0199a213-81c0-7800-8aa1-00000000000b }
given:
  panes: { q: { thread: $first } }
  scripts: { codex: { tui: { generation: full-screen } } }
steps:
  - adopt: { as: x, session: s, pane: q }
  - expect: { event: { pty-write: { text: "\e" } } }
  - tell: { to: q, switch: $second }
  - expect: { event: { tui.status: { thread: $second } } }
  - expect: { result: x, ok: { fence: 1 } }
