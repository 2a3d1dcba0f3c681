# The scenario's writes are durable, also into a folder that a provider has just made.
format: 1
id: login-in-an-unflushed-folder
seed: 301617
best-effort: true
steps:
  - scripts: { codex: { ignores: [end-of-input] } }
  - open-session: { session: "chat/é.b", provider: codex, as: variation-3 }
  - fault: { by: runtime, after: file-sync, nth: 2, do: { delay: 1ms } }
  - open-session: { session: "chat/é.b" }
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - fault: { by: runtime, before: signal, do: power-loss }
  - sandboxes: { box-c: { agent: [refresh] } }
  - hold: { actor: runs-3, before: { rename: home/.codex/auth.json } }
  - run: { as: runs-3, sandbox: box-c }
  - wait: 5ms
  - fault: { actor: runs-3, by: runtime, after: { rename: home/.codex/auth.json }, do: kill }
  - release: runs-3
  - open-session: {}
