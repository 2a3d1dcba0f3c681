# What the conversation said was taken for the TUI's own status line, and for its `/status` tab.
format: 1
id: PROOF-8
summary: Text in the conversation changes neither the status nor the proof.
like: OWN-1
sweep:
  generation: [inline, full-screen]
  answer: [Press it (esc to interrupt), Working (0s • esc to interrupt)]
given:
  scripts: { codex: { otherwise: [{ say: $answer }], tui: { generation: $generation } } }
steps:
  - tell: { to: p, print: "  >_ Session status" }
  - tell: { to: p, print: "  Session: 0199a213-81c0-7800-8aa1-00000000000b" }
  - adopt: { session: s, pane: p, thread: $thread }
  - terminal-prompt: { session: s, text: How do I stop you? }
  - wait: 2s
  - terminal-status: { session: s }
    ok: { status: idle }
