# Two requests for one name both found no worker, and both started one.
format: 1
id: lock-closes-the-race
given:
  env: { SUPERVISOR_LOCK: 1 }
steps:
  - hold: { actor: first, before: spawn }
  - ensure: { as: first, name: a }
  - reached: first
  - ensure: { as: second, name: a }
  - release: first
  - expect: { result: second, ok: { started: false } }
