# A pid says nothing about a process of another boot, and a store may be shared with another machine.
format: 1
id: LEASE-10
summary: An owner of an earlier boot is dead, and one on another machine is unknown, whatever has its pid here.
after: OWN-1
vars:
  # The simulator's machine, as a lease names it.
  here: e5374bbf41b520d65d8f7a75efac0daf29e4191cffd57f732f9f190ee0e147ce
  dead:
    - recover-owner: { session: s }
      ok: { status: released, fence: 2 }
  unknown:
    - recover-owner: { session: s }
      error: { code: reconciling, message: { $contains: "on another machine, desk" } }
    - wait: 11s
    - get-owner: { session: s }
      ok: { status: live, stage: recovering, fence: 1 }
    # Being stuck is stored once, however often it is found.
    - expect: { events: { rename: { to: runtime/store/leases/s.json } }, since: restart, count: 1 }
    - expect: { event: { mark: { name: owner-unknown } }, since: restart }
sweep:
  case:
    - { name: earlier-boot, machine: $here, then: $dead }
    - { name: machine-without-id, machine: null, then: $dead }
    - { name: other-machine, machine: another, then: $unknown }
  process: [{ name: running, steps: [] }, { name: gone, steps: [{ kill: puppet }] }]
steps:
  - get-owner: { session: s }
    ok: { owner: { place: { $save: place } }, link: { $save: link } }
  - expect: { file: runtime/store/leases/s.json, json: { record: { owner: { identity: { birth: { machine: $here } } } } } }
  - power-loss
  - next-pid: ${pid}
  - start: puppet
  - ${process.steps}
  - write:
      file: runtime/store/leases/s.json
      json:
        format: 1
        record:
          { session: s, fence: 1, status: live, token: $token, reserved_at: 0, expires_at: 0, link: $link,
            home: { account: "${root}/home/.codex", workspace: $root }, outcomes: [],
            owner: { kind: terminal, adopted: true, place: $place,
                     identity: { host: desk, pid: $pid, started: $started, token: $token,
                                 birth: { boot: earlier, machine: $case.machine, after_ms: 0 } } } }
  - moment: restart
  - restart: runtime
  - ${case.then}
  - never: { signal: {}, by: runtime }
