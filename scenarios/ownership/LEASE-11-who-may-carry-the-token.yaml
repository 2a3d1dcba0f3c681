# A reservation with no process on record is unused only if no process carries its token, and on a shared
# machine there are always some that cannot be asked.
format: 1
id: LEASE-11
summary: A process that cannot be read keeps a reservation only if it could be the one that was launched for it.
like: OWN-1
vars:
  unused:
    - recover-owner: { session: s }
      ok: { status: released, fence: 1 }
  doubtful:
    - recover-owner: { session: s }
      error: { code: reconciling, message: { $contains: cannot be scanned } }
    - get-owner: { session: s }
      ok: { status: reserved, stage: manual-recovery }
    - expect: { event: { mark: { name: manual-recovery } }, since: start }
  codex: { stranger: { kind: other-user, name: codex } }
sweep:
  case:
    - { name: kernel-thread, before: [], after: [{ stranger: kernel-thread }], then: $unused }
    - { name: other-user, before: [], after: [{ stranger: { kind: other-user, name: sshd } }], then: $unused }
    - { name: newer-codex, before: [], after: [$codex], then: $doubtful }
    - name: codex-within-tolerance
      before: [$codex, { wait: 2s }]
      after: []
      then:
        - recover-owner: { session: s }
          error: { code: reconciling, message: { $contains: cannot be scanned } }
        - settings: { ownership: { start_tolerance: 1s } }
        - restart: runtime
        - recover-owner: { session: s }
          ok: { status: released, fence: 1 }
    - { name: older-codex, before: [$codex, { wait: 2001ms }], after: [], then: $unused }
    - name: read-fails
      before: []
      after: [{ fault: { by: runtime, before: process-env, do: { error: EIO }, times: always } }]
      then: ${doubtful}
steps:
  - list-panes: {}
  - ${case.before}
  - fault: { by: runtime, after: { file-sync: runtime/store/leases }, do: kill }
  - adopt: { session: s, pane: p, thread: $thread }
    error: lost
  - ${case.after}
  - moment: restart
  - restart: runtime
  - ${case.then}
  # An adoption launches nothing, so no terminal can be on its way.
  - never: { event: { callback: {} }, since: restart }
