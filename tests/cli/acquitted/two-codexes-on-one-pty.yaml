# A second Codex had drawn over the screen of the one that was to be proved.
format: 1
id: two-codexes-on-one-pty
seed: 0
best-effort: true
steps:
  - panes: { p: { runs: shell, thread: 0199a213-81c0-7800-8aa1-bbab2a035a53 } }
  - repeat: { times: 2, steps: [{ tell: { to: sh, run: [codex, resume, 0199a213-81c0-7800-8aa1-bbab2a035a53], background: true } }] }
  - kill: codex
  - adopt: { session: s, pane: p }
