# The scenario removed the sandbox after its settings had been sent.
format: 1
id: settings-removed-by-the-scenario
seed: 0
best-effort: true
given:
  files: { home/.codex/config.toml: "model = \"large\"" }
steps:
  - fault: { by: sandbox, before: tcp-write, nth: 2, do: { error: ECONNRESET } }
  - sandboxes: { gone-runs-7: {} }
  - run: { as: runs-7, sandbox: gone-runs-7 }
  - remove: sandboxes/gone-runs-7
