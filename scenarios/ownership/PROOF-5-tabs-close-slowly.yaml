# Codex 0.177 can take 0.3 s and more to close its status tabs. Until then it has no input line,
# and a second Escape would reach the user's turn.
format: 1
id: PROOF-5
summary: A proof ends only when its status tabs have closed, and presses Escape once.
like: OWN-1
given:
  panes: { q: { runs: shell, thread: $other } }
  scripts: { codex: { turns: [[stall]], tui: { generation: full-screen, slow-escape: 400ms } } }
vars: { other: 0199a213-81c0-7800-8aa1-000000000002 }
sweep:
  first:
    - name: refused
      steps:
        - adopt: { session: other, pane: p, thread: $other }
          error: wrong-thread
    - name: crashed
      steps:
        - adopt: { as: x, session: s, pane: p, thread: $thread }
        - expect: { event: { pty-write: { text: "\e" } } }
        - kill: runtime
        - restart: runtime
        - recover-owner: { session: s }
steps:
  - type: { pane: p, text: "Keep working\r" }
  - expect: { event: { tui.turn: { text: Keep working } } }
  - ${first.steps}
  - adopt: { session: s, pane: p, thread: $thread }
    ok: { status: live }
  - terminal-prompt: { session: s, text: And then this }
    ok: { status: started }
  - never: { event: { tui.interrupted: {} }, for: 1s }
