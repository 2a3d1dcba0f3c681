format: 1
id: names
vars: { thread: 0199a213-81c0-7800-8aa1-bbab2a035a53 }
given:
  panes: { left: { runs: codex, thread: $thread } }
steps:
  - hold: { actor: frist, before: pty-write }
  - adopt: { as: first, session: s, pane: lfet, thread: "${thraed}" }
  - expect: { result: second }
  - kill: runtme
  # The UI names the panes that it opens t1, t2 and so on, so this is no mistake.
  - type: { pane: t1, text: hello }
  # Nor is a request that is meant to fail.
  - type: { pane: nowhere, text: hello }
    error: $any
