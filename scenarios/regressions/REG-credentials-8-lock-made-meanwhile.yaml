# Codex made `auth.lock` just after the runtime had found none. The runtime took it for its own, and removed it.
format: 1
id: REG-credentials-8
summary: A lock file that Codex makes while the runtime takes the lock is left to Codex.
given:
  sandboxes: { box: { agent: [] } }
  files: { home/.codex/auth.json: { json: {} } }
steps:
  - hold: { as: note, by: runtime, before: { file-write: home/.codex/auth.json.lock } }
  - run: { as: x, sandbox: box }
  - reached: note
  - write: { file: home/.codex/auth.lock, text: "" }
  - release: note
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.lock, text: "" }
  - expect: { file: home/.codex/auth.json.lock, exists: false }
