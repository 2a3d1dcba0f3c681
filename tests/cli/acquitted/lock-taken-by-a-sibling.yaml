# Two runs compare their logins at once, so one waits for the lock.
format: 1
id: lock-taken-by-a-sibling
seed: 2
best-effort: true
given:
  settings: { runs: { lock_retry: 200ms } }
  files: { home/.codex/auth.json: { text: "{\"tokens\":{\"account_id\":\"ann\",\"refresh_token\":\"rt_000001\"},\"last_refresh\":\"2025-12-01T00:00:00-03:00\"}" } }
steps:
  - sandboxes: { box-a: { agent: [refresh] } }
  - run: { as: runs-1-0, sandbox: box-a }
  - sandboxes: { box-b: { agent: [{ sleep: 2s }] } }
  - run: { as: runs-1-1, sandbox: box-b }
  - wait: 2.5s
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000004 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box-a: { agent: [refresh, { sleep: 1.5s }] } }
  - run: { as: runs-3-0, sandbox: box-a }
  - run: { sandbox: box-b }
