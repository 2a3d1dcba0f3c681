# Every key of a proof lands in the user's Codex, where Escape can answer a dialog or begin a backtrack.
format: 1
id: PROOF-15
summary: A proof that fails has typed only what it had to.
like: OWN-1
vars:
  command: [{ text: "\e[200~/status\e[201~" }, { text: "\r" }]
sweep:
  case:
    - { name: dialog, tui: { dialogs: [trust] }, steps: [], code: proof-failed, keys: [] }
    - { name: no-thread-shown, tui: { hides-thread: true }, steps: [], code: proof-failed, keys: $command }
    - name: other-thread
      tui: {}
      steps: [{ tell: { to: p, switch: 0199a213-81c0-7800-8aa1-000000000002 } }]
      code: wrong-thread
      keys: ${command}
    - name: command-left-by-the-user
      tui: { hides-thread: true }
      steps: [{ type: { pane: p, text: /status } }]
      code: proof-failed
      keys: [{ text: "\r" }]
given:
  scripts: { codex: { tui: $case.tui } }
  settings: { ownership: { proof_timeout: 2s } }
steps:
  - ${case.steps}
  - adopt: { as: x, session: s, pane: p, thread: $thread }
  - expect: { result: x, error: $case.code }
  - expect: { events: { pty-write: {}, actor: x }, are: $case.keys }
