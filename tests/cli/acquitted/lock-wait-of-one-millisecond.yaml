# With so short a lock_timeout, a sibling run can take the lock from under the one that publishes a login.
format: 1
id: lock-wait-of-one-millisecond
seed: 2
best-effort: true
given:
  settings: { runs: { lock_timeout: 1ms } }
steps:
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000003 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box-a: { agent: [{ sleep: 100ms }, refresh, { sleep: 1500ms }] } }
  - run: { as: runs-3-0, sandbox: box-a }
  - sandboxes: { box-b: { agent: [{ sleep: 1500ms }, { sleep: 125ms }] } }
  - run: { as: runs-3-1, sandbox: box-b }
  - sandboxes: { box-c: { agent: [{ sleep: 1500ms }, refresh, { sleep: 100ms }] } }
  - run: { as: runs-3-2, sandbox: box-c }
  - wait: 1600ms
  - sandboxes: { box-new: { agent: [] } }
  - kill: runtime
  - run: { sandbox: box-new }
