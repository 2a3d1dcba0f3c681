# Codex refreshed its login in the sandbox, and the user was left with the spent refresh token.
format: 1
id: CRED-5
summary: A newer credential of the same account replaces the user's, byte for byte.
vars:
  at1: '{"tokens": {"account_id": "ann", "refresh_token": "refresh-0100"}, "last_refresh": "2025-12-01T01:00:00Z"}'
  at2: '{"tokens":  {"account_id": "ann", "refresh_token": "refresh-0200"}, "last_refresh": "2025-12-01T02:00:00Z"} '
  at3: '{"tokens": {"account_id": "ann", "refresh_token": "refresh-0300"}, "last_refresh": "2025-12-01T03:00:00Z"}'
given:
  settings: { runs: { timeout: 1m } }
  files:
    home/.codex/auth.json: { text: "${at1}", mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}" } }] }
steps:
  - run: { sandbox: box }
    ok: { status: succeeded }
  - expect: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
  - expect: { file: home/.codex, entries: [auth.json] }
