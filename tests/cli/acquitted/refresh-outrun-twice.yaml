# With time for two tries at the lock, a refresh finds a sibling there both times.
format: 1
id: refresh-outrun-twice
seed: 0
best-effort: true
given:
  files: { home/.codex/auth.json: { text: "{\"tokens\":{\"account_id\":\"ann\",\"refresh_token\":\"rt_000001\"},\"last_refresh\":\"2025-12-01T11:00:00.5+05:00\",\"personal_access_token\":\"at-7fce01b2\"}" } }
  settings: { runs: { lock_retry: 200ms, lock_timeout: 200ms } }
steps:
  - answer: { callback: login/refresh, result: {} }
  - sandboxes: { box-a: { agent: [{ sleep: 2ms }, refresh] } }
  - run: { as: runs-6-box-a, sandbox: box-a, share_login: true }
  - sandboxes: { box-b: { agent: [{ sleep: 2ms }, refresh] } }
  - run: { as: runs-6-box-b, sandbox: box-b, share_login: true }
  - sandboxes: { box-c: { agent: [{ sleep: 2ms }, refresh] } }
  - run: { sandbox: box-c, share_login: true }
