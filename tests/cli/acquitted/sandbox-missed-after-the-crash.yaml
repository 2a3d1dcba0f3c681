# The runtime had died before the sandbox service gave its answer.
format: 1
id: sandbox-missed-after-the-crash
seed: 0
best-effort: true
steps:
  - sandboxes: { gone-runs-3: { agent: [{ sleep: 1ms }] } }
  - run: { as: runs-3, sandbox: gone-runs-3 }
  - kill: sandbox
  - remove: sandboxes/gone-runs-3
  - sandboxes: {}
  - fault: { by: sandbox, before: tcp-read, nth: 2, do: power-loss }
  - wait: 200ms
