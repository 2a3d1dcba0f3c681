# The scenario fills the sandbox past the limit after the provider has ended.
format: 1
id: sandbox-filled-from-outside
seed: 0
best-effort: true
given:
  settings: { runs: { folder_limit: 33 } }
  sandboxes: { box-b: {} }
  files: { home/.codex/auth.json: {} }
steps:
  - fault: { by: runtime, after: { file-write: home/.codex* }, do: { delay: 1ms } }
  - run: { as: runs-1, sandbox: box-b }
  - write: { file: sandboxes/box-b/workspace/new.sh, text: "runs-4 in sandboxes/box-b/workspace" }
  - wait: 2ms
  - run: { sandbox: box-b }
