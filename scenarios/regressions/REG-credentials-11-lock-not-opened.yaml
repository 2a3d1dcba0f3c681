# An open that failed counted as having made `auth.lock`, so Codex's was removed.
format: 1
id: REG-credentials-11
summary: A lock file that the runtime could not make is not removed.
given:
  sandboxes: { box: { agent: [] } }
  files: { home/.codex/auth.json: { json: {} } }
steps:
  - hold: { as: note, by: runtime, before: { file-write: home/.codex/auth.json.lock } }
  - run: { as: x, sandbox: box }
  - reached: note
  - write: { file: home/.codex/auth.lock, text: "" }
  - fault: { by: runtime, before: { file-open: home/.codex/auth.lock }, do: { error: EMFILE } }
  - release: note
  - wait: 20s
  - expect: { file: home/.codex/auth.lock, text: "" }
