# A handoff cut a turn short in the instant that the terminal's Codex started, and that was blamed for losing it.
format: 1
id: REG-ownership-11
summary: A terminal that closes while idle loses no turn, whatever the owner before it left open.
given:
  scripts: { codex: { otherwise: [stall] } }
  panes: { p: { thread: 0199a213-81c0-7800-8aa1-00000000000a } }
steps:
  - adopt: { session: s, pane: p }
  - close-terminal: { session: s }
  - prompt: { session: s, text: Hello }
  - handoff: { session: s, to: terminal }
  - close-terminal: { session: s }
  - expect: { events: { notice: { method: owner/exited, params: { turn_lost: false } } }, count: 2 }
