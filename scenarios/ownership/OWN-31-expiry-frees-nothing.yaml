# A lease that had merely not been renewed was handed on, and two processes wrote one thread.
format: 1
id: OWN-31
summary: An expired lease stays with an owner that is alive, or may be.
after: OWN-1
sweep:
  owner:
    - name: alive
      code: conflict
      fault: { by: runtime, before: { rename: runtime/store/leases/s.json }, do: { error: EIO }, times: 3 }
    - name: unknown
      code: ownership-unknown
      fault: { by: runtime, before: process-read, do: { error: EACCES }, times: always }
steps:
  - expect: { file: runtime/store/leases/s.json, json: { record: { expires_at: { $save: expiry } } } }
  - fault: ${owner.fault}
  - wait: 35s
  - expect: { file: runtime/store/leases/s.json, json: { record: { expires_at: "${expiry}" } } }
  - restore: { session: s }
    error: { code: "${owner.code}" }
  - never: { spawn: {}, by: runtime }
  - get-owner: { session: s }
    ok: { status: live, fence: 1 }
  - heal
  - wait: 10s
  - expect: { file: runtime/store/leases/s.json, json: { record: { fence: 1, expires_at: { $gt: "${expiry}" } } } }
