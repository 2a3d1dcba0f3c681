# A lease is renewed on the strength of a probe, so its expiry tells when the owner was last seen.
format: 1
id: LEASE-1
summary: A lease is renewed every 10 s while its owner probes alive, and not while it cannot be probed.
after: OWN-1
steps:
  - moment: live
  - expect: { event: { rename: { to: runtime/store/leases/s.json } }, since: live, at: 10s }
  - expect: { file: runtime/store/leases/s.json, json: { record: { fence: 1, expires_at: { $save: expiry } } } }
  - fault: { by: runtime, before: process-read, do: { error: EACCES }, times: 3 }
  - wait: 35s
  - expect: { file: runtime/store/leases/s.json, json: { record: { expires_at: $expiry } } }
  - expect: { events: { log: { level: warn, fields: { session: s } } }, count: 1 }
  - wait: 10s
  - expect: { file: runtime/store/leases/s.json, json: { record: { fence: 1, expires_at: { $gt: $expiry } } } }
