# A UI that has not answered may yet open the terminal. One that has opened it can add nothing.
format: 1
id: OWN-49
summary: A failed launch waits for a silent UI only if its terminal may still be on its way.
given:
  scripts: { codex: { tui: { hides-thread: true } } }
  settings: { ownership: { ui_timeout: 1s, proof_timeout: 1s } }
sweep:
  silent:
    - name: before-the-terminal
      steps:
        - freeze: ui
        - handoff: { session: s, to: terminal }
          error: ui-failed
        - recover-owner: { session: s }
          error: reconciling
        - get-owner: { session: s }
          ok: { status: reserved, stage: manual-recovery }
        - expect: { events: { spawn: { args: [app-server] } }, count: 1 }
        - thaw: ui
        - close-terminal: { session: s }
    - name: after-the-terminal
      steps:
        - handoff: { as: x, session: s, to: terminal }
        - expect: { event: { pty-write: {} } }
        - freeze: ui
        - expect: { result: x, error: proof-failed }
steps:
  - open-session: { session: s, provider: codex }
  - list-panes: {}
  - ${silent.steps}
  - get-owner: { session: s }
    ok: { status: live, stage: null, owner: { kind: native } }
