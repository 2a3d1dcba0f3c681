# A terminal that never came up must be gone before the chat view gets its owner back.
format: 1
id: OWN-38
summary: A terminal that fails is closed unrevealed and a native owner returns, unless its exit cannot be shown.
vars:
  rolled_back:
    - get-owner: { session: s }
      ok: { status: live, stage: null, fence: 5, owner: { kind: native } }
    - expect: { order: [{ spawn: { pty: t1 } }, { exit: {}, by: codex }, { spawn: { args: [app-server] } }] }
    - list-panes: {}
      ok: { panes: [] }
sweep:
  case:
    - { name: never-ready, tui: { loads-for: 10m }, code: not-ready, faults: [], then: $rolled_back }
    - { name: proof-fails, tui: { hides-thread: true }, code: proof-failed, faults: [], then: $rolled_back }
    - name: will-not-exit
      tui: { hides-thread: true }
      code: proof-failed
      faults:
        - expect: { event: { spawn: { pty: t1 } } }
        - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
        - tell: { to: ui, refuse: [ui/close-terminal] }
      then:
        - get-owner: { session: s }
          ok: { stage: manual-recovery, owner: { kind: terminal } }
        - expect: { event: { log: { level: warn, fields: { session: s, reason: { $contains: not seen to exit } } } } }
        - expect: { events: { spawn: { args: [app-server] } }, count: 1 }
        # Closing the terminal is the way out, and the rollback then goes on.
        - heal
        - tell: { to: ui, refuse: [] }
        - scripts: { codex: { tui: { hides-thread: false } } }
        - close-terminal: { session: s }
        - get-owner: { session: s }
          ok: { status: live, stage: null, owner: { kind: native } }
        - expect: { events: { callback: { method: ui/open-terminal } }, count: 1 }
given:
  scripts: { codex: { tui: $case.tui } }
  settings: { ownership: { ready_timeout: 3s, proof_timeout: 3s } }
steps:
  - open-session: { session: s, provider: codex }
  - handoff: { as: x, session: s, to: terminal }
  - ${case.faults}
  - expect: { result: x, error: $case.code }
  - never: { callback: { method: ui/reveal } }
  - ${case.then}
