# A lease that cannot be read may be the only trace of a living owner.
format: 1
id: LEASE-15
summary: A lease that could not be read is left as it is, and serves again once it can be.
after: OWN-1
steps:
  - kill: runtime
  - expect: { file: runtime/store/leases/s.json, text: { $save: whole } }
  - write: { file: runtime/store/leases/s.json, text: "{ torn" }
  - restart: runtime
  - recover-owner: { session: s }
    error: { code: reconciling, message: { $contains: cannot be read } }
  - expect: { file: runtime/store/leases/s.json, text: "{ torn" }
  - write: { file: runtime/store/leases/s.json, text: $whole }
  - moment: repaired
  - recover-owner: { session: s }
    ok: { status: live, stage: null, fence: 1 }
  - expect: { events: { rename: { to: runtime/store/leases/s.json } }, since: repaired, count: 1 }
  - type: { pane: p, text: a }
