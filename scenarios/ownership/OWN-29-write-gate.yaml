# Keys typed into a pane whose owner is in doubt can land in a proof, or in a thread with another writer.
format: 1
id: OWN-29
summary: A bound pane takes no input unless its terminal lease is live and checked; other panes do.
like: OWN-1
given:
  panes: { shell: { runs: shell } }
sweep:
  lease:
    - name: proving
      code: conflict
      steps:
        - hold: { actor: x, before: { pty-write: p } }
        - adopt: { as: x, session: s, pane: p, thread: $thread }
        - reached: x
    - name: preparing
      code: conflict
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        - hold: { actor: x, before: signal }
        - handoff: { as: x, session: s, to: native }
        - reached: x
        - get-owner: { session: s }
          ok: { stage: preparing }
    - name: native
      code: conflict
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        # The new owner is live, and the old tab waits for the UI to close it.
        - freeze: ui
        - handoff: { as: x, session: s, to: native }
        - expect: { event: { callback: { method: ui/list-panes } }, since: x }
        - get-owner: { session: s }
          ok: { status: live, owner: { kind: native } }
    - name: unchecked
      code: reconciling
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        - hold: { by: runtime, before: process-read, as: probe }
        - restart: runtime
        - reached: probe
    - name: unreadable
      code: reconciling
      steps:
        - adopt: { session: s, pane: p, thread: $thread }
        - kill: runtime
        - write: { file: runtime/store/leases/s.json, text: "{ torn" }
        - restart: runtime
        - expect: { event: { log: { level: warn, fields: { session: s, reason: { $contains: s.json } } } } }
steps:
  - ${lease.steps}
  - type: { pane: p, text: "typed\r" }
    error: $lease.code
  - type: { pane: shell, text: "typed\r" }
  - thaw: ui
  - expect: { event: { shell.line: { text: typed } } }
  - never: { pty-write: { pty: p, text: { $contains: typed } } }
