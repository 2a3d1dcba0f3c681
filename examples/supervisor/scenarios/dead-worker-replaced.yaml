# A supervisor that trusts its table hands out a worker that has died.
format: 1
id: dead-worker-replaced
steps:
  - ensure: { name: a }
    ok: { started: true }
  - ensure: { name: a }
    ok: { started: false }
  - kill: worker
  - ensure: { name: a }
    ok: { started: true }
