# The sandbox is made anew while the service starts the provider.
format: 1
id: made-anew-during-the-start
seed: 0
best-effort: true
steps:
  - write: { file: home/.codex/auth.json, json: { tokens: { refresh_token: rt_000002 } } }
  - sandboxes: { box-c: { agent: [refresh, { write: { workspace/a.txt: runs-1 } }] } }
  - run: { as: runs-1, sandbox: box-c, workspace: project }
  - fault: { by: sandbox, before: { list-dir: sandboxes/box-c/workspace }, do: { error: EIO } }
  - fault: { by: sandbox, before: { list-dir: sandboxes/box-c/workspace }, do: { error: EIO } }
  - fault: { by: runtime, before: { file-write: project* }, do: { error: EIO } }
  - wait: 16s
  - sandboxes: { gone-runs-3: {} }
  - hold: { by: sandbox, before: file-open, nth: 5, as: race }
  - run: { as: runs-3, sandbox: gone-runs-3, workspace: project }
  - remove: sandboxes/gone-runs-3
  - sandboxes: { gone-runs-3: {} }
