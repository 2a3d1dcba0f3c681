# The request has the lease recovered, which starts a provider, and is then refused for its own options.
format: 1
id: refused-after-a-recovery
seed: 0
best-effort: true
given:
  scripts: { codex: { ignores: [end-of-input] } }
steps:
  - open-session: { session: "chat/é.b", provider: codex }
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box-c: { agent: [refresh] } }
  - hold: { actor: runs-3, before: { rename: home/.codex/auth.json } }
  - run: { as: runs-3, sandbox: box-c }
  - wait: 5ms
  - fault: { actor: runs-3, by: runtime, after: { rename: home/.codex/auth.json }, do: kill }
  - release: runs-3
  - open-session: { session: "chat/é.b", provider: opencode }
