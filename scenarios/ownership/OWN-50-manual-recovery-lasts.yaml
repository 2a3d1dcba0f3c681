# A terminal that failed its proof must not become the owner because a later check finds it alive.
format: 1
id: OWN-50
summary: A failed launch that still runs stays in manual recovery through a restart, also if it cannot be probed.
given:
  scripts: { codex: { tui: { hides-thread: true } } }
  settings: { ownership: { proof_timeout: 1s, kill_after: 500ms, stop_timeout: 1s } }
sweep:
  probe:
    - { name: alive, reason: still runs, faults: [] }
    - name: unknown
      reason: can be read
      faults: [{ fault: { by: runtime, before: [process-read, process-env], do: { error: EACCES }, times: always } }]
steps:
  - open-session: { session: s, provider: codex }
  - tell: { to: ui, refuse: [ui/close-terminal] }
  - handoff: { as: x, session: s, to: terminal }
  - expect: { event: { spawn: { pty: t1 } } }
  - fault: { actor: x, before: signal, do: { error: EPERM }, times: always }
  - expect: { result: x, error: proof-failed }
  - kill: runtime
  - tell: { to: codex, set: { hides-thread: false } }
  - ${probe.faults}
  - moment: restart
  - restart: runtime
  - recover-owner: { session: s }
    error: { code: reconciling, message: { $contains: $probe.reason } }
  - get-owner: { session: s }
    ok: { status: reserved, stage: manual-recovery }
  - never: { event: { pty-write: {} }, since: restart }
  - kill: codex
  - recover-owner: { session: s }
    ok: { status: live, stage: null, owner: { kind: native } }
