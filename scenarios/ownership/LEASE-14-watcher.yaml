# The watcher works beside requests and exits, and may be in the middle of a renewal when either comes.
format: 1
id: LEASE-14
summary: A lease is renewed once a period, and an exit during a renewal is seen at once and without complaint.
after: OWN-1
sweep:
  case:
    - name: quiet
      steps:
        - moment: live
        - wait: 5s
        # A refusal is stored with the lease, and is no reason to renew it.
        - adopt: { session: s, pane: p, operation: second }
          error: conflict
        - wait: 26s
        - expect: { events: { rename: { to: runtime/store/leases/s.json } }, since: live, count: 4 }
    - name: exit-during-write
      steps:
        - hold: { by: runtime, before: { rename: "*/leases/*" }, as: renewal }
        - reached: renewal
        - kill: p
        - release: renewal
        - expect: { event: { notice: { method: owner/exited } }, within: 1s }
    - name: replaced-during-probe
      steps:
        - hold: { by: runtime, after: process-read, as: renewal }
        - reached: renewal
        - kill: p
        - panes: { q: { runs: codex, thread: $thread } }
        - adopt: { session: s, pane: q, thread: $thread }
          ok: { fence: 3 }
        - release: renewal
        - wait: 1s
        - get-owner: { session: s }
          ok: { status: live, fence: 3 }
        - list-panes: {}
          ok: { panes: [{ binding: null }, { binding: { fence: 3 } }] }
        - never: { mark: { name: reservation-superseded } }
    - name: beside-another-session
      steps:
        - panes: { q: { runs: codex } }
        - adopt: { session: other, pane: q }
        - wait: 11s
        - list-panes: {}
          ok: { panes: [{ binding: { session: s } }, { binding: { session: other } }] }
    - name: released
      steps:
        - close-terminal: { session: s }
        - wait: 11s
        - expect: { process: runtime, is: { timers: 0 } }
steps:
  - ${case.steps}
  - never: { log: { level: warn } }
