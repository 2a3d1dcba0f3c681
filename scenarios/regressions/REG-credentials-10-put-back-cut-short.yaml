# The user wrote twice, and an error cut the put-back short. The clean-up then deleted their newest login as a draft.
format: 1
id: REG-credentials-10
summary: A put-back that is cut short is finished with the user's latest login.
steps:
  - write: { file: home/.codex/auth.json, json: { tokens: { account_id: ann, refresh_token: rt_000002 }, last_refresh: "2025-12-01T23:00:00Z" } }
  - sandboxes: { box: { agent: [refresh] } }
  - hold: { as: one, by: runtime, before: { rename: home/.codex/auth.json } }
  - run: { as: x, sandbox: box }
  - reached: one
  - write: { file: home/.codex/auth.json, json: { OPENAI_API_KEY: first } }
  - hold: { as: two, by: runtime, before: { rename: home/.codex/auth.json } }
  - release: one
  - reached: two
  - write: { file: home/.codex/auth.json, json: { OPENAI_API_KEY: second } }
  - fault: { by: runtime, before: { file-open: home/.codex/auth.json.draft }, do: { error: EMFILE } }
  - release: two
  - wait: 60s
  - expect: { file: home/.codex/auth.json, json: { OPENAI_API_KEY: second } }
