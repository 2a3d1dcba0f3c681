# The pane is the user's. A proof must neither send their half-typed prompt nor interrupt their turn.
format: 1
id: PROOF-2
summary: A draft on the input line fails the proof untouched, and a running turn survives one.
like: OWN-1
given:
  scripts: { codex: { turns: [[stall]], tui: { generation: $generation } } }
sweep:
  generation: [inline, full-screen]
steps:
  - type: { pane: p, text: Half a thought }
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { result: x, error: { code: proof-failed, message: { $contains: draft } } }
  - never: { pty-write: {}, actor: x }
  - type: { pane: p, text: "\r" }
  - expect: { event: { tui.turn: { text: Half a thought } } }
  - adopt: { session: s, pane: p, thread: $thread }
  - never: { event: { tui.interrupted: {} }, for: 100ms }
  - terminal-status: { session: s }
    ok: { status: busy }
