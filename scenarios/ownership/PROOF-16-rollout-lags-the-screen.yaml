# An answer can look like the status line, so the rollout decides. But it may not have a new turn at once.
format: 1
id: PROOF-16
summary: A status line on screen means busy for 1 s after a key, and after that only if the rollout has a turn open.
after: OWN-1
given:
  scripts: { codex: { turns: [[{ say: Working (0s • esc to interrupt) }], [stall]] } }
steps:
  - type: { pane: p, text: "Say it\r" }
  - moment: typed
  - wait: 999ms
  - terminal-status: { session: s }
    ok: { status: busy }
  - wait: 1ms
  - terminal-status: { session: s }
    ok: { status: idle }
  - type: { pane: p, text: "Think\r" }
  - wait: 2s
  - terminal-status: { session: s }
    ok: { status: busy }
