# A terminal in which no Codex was found has no process on record. Only its token shows that it is still there.
format: 1
id: OWN-48
summary: A rollback waits for whatever carries the launch's token, as long as `stop_timeout` says.
given:
  settings: { ownership: { terminal_command: [puppet], identity_timeout: 1s, stop_timeout: 3s } }
sweep:
  case:
    - name: exits-in-time
      steps:
        - wait: 2s
        - kill: puppet
        - expect: { result: x, error: no-agent-process, within: 3500ms }
    - name: stays
      steps:
        - expect: { result: x, error: no-agent-process, not-before: 4s, within: 4500ms }
        - get-owner: { session: s }
          ok: { status: reserved, stage: manual-recovery }
        # The next runtime knows the tab by its token alone.
        - panes: { other: { runs: shell } }
        - restart: runtime
        - recover-owner: { session: s }
          error: { code: reconciling, message: { $contains: carries the reservation's token } }
        - tell: { to: ui, refuse: [] }
        - close-terminal: { session: s }
        - list-panes: {}
          ok: { panes: [{ pane: other }] }
steps:
  - open-session: { session: s, provider: codex }
  - tell: { to: ui, refuse: [ui/close-terminal] }
  - handoff: { as: x, session: s, to: terminal }
  - ${case.steps}
  - get-owner: { session: s }
    ok: { status: live, stage: null, owner: { kind: native } }
