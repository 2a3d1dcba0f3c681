# A ChatGPT login that also held a key passed for an API key, so its refresh never came home.
format: 1
id: CRED-26
summary: The key `auth_mode` says which of a key and tokens is the login.
vars:
  login: { auth_mode: chatgpt, OPENAI_API_KEY: sk-made-up-key, tokens: { account_id: ann, refresh_token: refresh-0100 }, last_refresh: "2025-12-01T01:00:00Z" }
given:
  files: { home/.codex/auth.json: { json: $login, mode: "0600" } }
  sandboxes: { box: { agent: [refresh] } }
steps:
  - run: { sandbox: box }
    ok: { status: succeeded }
  - expect: { file: home/.codex/auth.json, json: { tokens: { refresh_token: refresh-0100-next } } }
