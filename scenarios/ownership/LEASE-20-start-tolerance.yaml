# A lease with no `birth` has only a start time, which moves when the clock is set.
format: 1
id: LEASE-20
summary: A start time may be off by `start_tolerance` and no more, and only the process that was probed gets the birth.
after: OWN-1
vars:
  released: { status: released, fence: 2 }
sweep:
  case:
    - { name: at-the-limit, steps: [{ clock: { step: 2s } }, { restart: runtime }], lease: { status: live, fence: 1 } }
    - { name: beyond-it, steps: [{ swap: { process: p, pid: same, after: 2s } }, { restart: runtime }], lease: $released }
    - name: pid-reused-after-the-probe
      steps:
        - hold: { by: runtime, after: process-read, as: probe }
        - restart: runtime
        - reached: probe
        - swap: { process: p, pid: same, after: 3s }
        - release: probe
      lease: ${released}
steps:
  - get-owner: { session: s }
    ok: { owner: { $save: owner }, link: { $save: link } }
  - kill: runtime
  - write:
      file: runtime/store/leases/s.json
      json:
        format: 1
        record:
          { session: s, fence: 1, status: live, token: $token, reserved_at: 0, expires_at: 0, owner: $owner, link: $link,
            home: { account: "${root}/home/.codex", workspace: $root }, outcomes: [] }
  - ${case.steps}
  - recover-owner: { session: s }
    ok: ${case.lease}
  - never: { signal: {}, by: runtime }
