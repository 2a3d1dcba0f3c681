# This passes on the fixed schedule. `sessim explore --from` finds the schedule under which both hold the lock.
format: 1
id: merge-lock
summary: Two merges under Paperclip's directory lock both count.
steps:
  - request: { method: merge, as: one }
  - request: { method: merge, as: two }
  - expect: { result: one }
  - expect: { result: two }
  - request: total
    ok: 2
