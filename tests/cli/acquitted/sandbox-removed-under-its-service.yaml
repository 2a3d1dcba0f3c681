# The sandbox is removed while its service is away, which then cannot find the provider.
format: 1
id: sandbox-removed-under-its-service
seed: 0
best-effort: true
steps:
  - sandboxes: { box-a: { agent: [{ sleep: 125ms }] } }
  - run: { as: runs-1, sandbox: box-a }
  - kill: sandbox
  - remove: sandboxes/box-a
  - sandboxes: { box-a: {} }
