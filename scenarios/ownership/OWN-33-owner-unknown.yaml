# An owner that can be shown neither alive nor dead must keep everyone out until one of the two is true.
format: 1
id: OWN-33
summary: An owner that cannot be identified keeps the lease in recovery until its pid is gone.
after: OWN-1
given:
  settings: { ownership: { renew_every: 1s } }
steps:
  - kill: runtime
  - fault: { by: runtime, before: [process-read, process-env], do: { error: EACCES }, times: always }
  - restart: runtime
  - expect: { event: { log: { level: warn, fields: { session: s, reason: { $contains: can be read } } } } }
  - get-owner: { session: s }
    ok: { stage: recovering, fence: 1 }
  - type: { pane: p, text: a }
    error: reconciling
  - adopt: { session: s, pane: p, thread: $thread }
    error: reconciling
  - restore: { session: s }
    error: reconciling
  - never: { spawn: {}, by: runtime }
  - kill: p
  - expect: { event: { notice: { method: owner/exited } } }
  - get-owner: { session: s }
    ok: { status: released, stage: null, fence: 2 }
