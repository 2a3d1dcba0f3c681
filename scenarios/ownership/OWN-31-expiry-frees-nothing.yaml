# A lease that had merely not been renewed was handed on, and two processes wrote one thread.
format: 1
id: OWN-31
summary: An expired lease stays with an owner that is alive, or may be.
after: OWN-1
given:
  settings: { ownership: { lease: 500ms, renew_every: 1m } }
sweep:
  owner:
    - { name: alive, code: conflict, faults: [] }
    - name: unknown
      code: ownership-unknown
      faults:
        - fault: { by: runtime, before: process-read, do: { error: EACCES }, times: always }
steps:
  - wait: 1s
  - ${owner.faults}
  - restore: { session: s }
    error: ${owner.code}
  - never: { spawn: {}, by: runtime }
  - get-owner: { session: s }
    ok: { status: live, fence: 1 }
