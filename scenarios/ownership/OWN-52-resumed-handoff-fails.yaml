# A handoff that the next runtime carries on can fail in all the ways that the first could.
format: 1
id: OWN-52
summary: A resumed handoff that fails leaves the old owner recovered, a new one, or a shut session.
like: OWN-1
given:
  scripts: { codex: { ignores: [end-of-input] } }
  settings: { ownership: { proof_timeout: 1s, kill_after: 500ms, stop_timeout: 1s } }
vars:
  crash_on_the_way_to_a_terminal:
    - handoff: { session: s, to: native }
    - fault: { by: runtime, after: { file-sync: runtime/store/leases }, do: kill }
    - handoff: { session: s, to: terminal }
      error: lost
    - scripts: { codex: { tui: { hides-thread: true } } }
    - moment: restart
sweep:
  case:
    - name: old-owner-stays
      crash:
        - fault: { by: runtime, after: { file-sync: runtime/store/leases }, do: kill }
        - handoff: { session: s, to: native }
          error: lost
      steps:
        - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
        - restart: runtime
        - expect: { event: { mark: { name: terminal-recovered } }, within: 2s }
        - settle
        - list-panes: {}
          ok: { panes: [{ binding: { fence: 1, state: settled } }] }
        - never: { log: { message: the session's lease is stuck } }
    - name: rolled-back
      crash: ${crash_on_the_way_to_a_terminal}
      steps:
        - restart: runtime
        - recover-owner: { session: s }
          ok: { status: live, stage: null, fence: 7, owner: { kind: native } }
        - expect: { events: { spawn: { args: [app-server] } }, since: restart, count: 1 }
    - name: launched-anew
      crash:
        - handoff: { session: s, to: native }
        - scripts: { codex: { tui: { hides-thread: true } } }
        - fault: { by: runtime, after: pty-write, do: kill }
        - handoff: { session: s, to: terminal }
          error: lost
        - scripts: { codex: { tui: { hides-thread: false } } }
      steps:
        - restart: runtime
        - recover-owner: { session: s }
          ok: { status: live, stage: null, fence: 7, owner: { place: { pane: t2 } } }
        - never: { log: { message: the session's lease is stuck } }
    - name: launch-will-not-exit
      crash: ${crash_on_the_way_to_a_terminal}
      steps:
        - tell: { to: ui, refuse: [ui/close-terminal] }
        - restart: runtime
        - expect: { event: { spawn: { pty: t1 } } }
        - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
        - recover-owner: { session: s }
          error: reconciling
        - get-owner: { session: s }
          ok: { stage: manual-recovery }
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - ${case.crash}
  - ${case.steps}
