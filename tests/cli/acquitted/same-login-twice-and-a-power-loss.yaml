# The user writes one login twice during a copy-back, so nothing of theirs is in the draft when the power fails.
format: 1
id: same-login-twice-and-a-power-loss
seed: 0
best-effort: true
steps:
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box: { agent: [refresh] } }
  - hold: { as: one, by: runtime, before: { rename: home/.codex/auth.json } }
  - run: { as: x, sandbox: box }
  - reached: one
  - write: { file: home/.codex/auth.json, json: {} }
  - fault: { by: runtime, before: file-read, nth: 4, do: power-loss }
  - hold: { as: two, by: runtime, before: { rename: home/.codex/auth.json } }
  - release: one
  - write: { file: home/.codex/auth.json, json: {} }
  - release: two
