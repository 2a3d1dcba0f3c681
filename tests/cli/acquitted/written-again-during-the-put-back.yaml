# The user writes a second login while the first is being put back. The second stays.
format: 1
id: written-again-during-the-put-back
seed: 0
best-effort: true
steps:
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box-c: { agent: [refresh] } }
  - hold: { actor: runs-1, before: { rename: home/.codex/auth.json } }
  - run: { as: runs-1, sandbox: box-c }
  - wait: 5ms
  - write: { file: home/.codex/auth.json, json: {} }
  - fault: { actor: runs-1, by: runtime, after: { rename: home/.codex/auth.json }, do: kill }
  - release: runs-1
  - hold: { by: runtime, before: rename, nth: 2, as: race }
  - cell-execute: {}
  - write: { file: home/.codex/auth.json, json: {} }
