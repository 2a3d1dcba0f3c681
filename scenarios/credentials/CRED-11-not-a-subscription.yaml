# Refresh times mean something only between two subscriptions.
format: 1
id: CRED-11
summary: Nothing is copied back if either side is an API key or unusable.
like: CRED-5
sweep:
  case:
    - name: host-api-key
      host: '{"OPENAI_API_KEY": "sk-host-key", "tokens": {"account_id": "ann", "id_token": "t"}, "last_refresh": "2025-12-01T01:00:00Z"}'
      sandbox: "${at2}"
    - { name: host-cut-off, host: '{"last_refresh": "2025-12-01T01:00:00Z", "tokens": {"account_id": "ann", "id_', sandbox: "${at2}" }
    - { name: host-empty, host: "{}", sandbox: "${at2}" }
    - name: host-no-account
      host: '{"tokens": {"account_id": " ", "id_token": "t"}, "last_refresh": "2025-12-01T01:00:00Z"}'
      sandbox: '{"tokens": {"account_id": " ", "id_token": "u"}, "last_refresh": "2025-12-01T02:00:00Z"}'
    - { name: host-no-tokens, host: '{"tokens": {"account_id": "ann"}, "last_refresh": "2025-12-01T01:00:00Z"}', sandbox: "${at2}" }
    - name: sandbox-api-key
      host: "${at1}"
      sandbox: '{"OPENAI_API_KEY": "sk-sandbox-key", "tokens": {"account_id": "ann", "id_token": "t"}, "last_refresh": "2025-12-01T02:00:00Z"}'
    - { name: sandbox-cut-off, host: "${at1}", sandbox: '{"last_refresh": "2025-12-01T02:00:00Z", "tokens": {"account_id": "ann", "id_' }
    - { name: sandbox-empty, host: "${at1}", sandbox: "{}" }
    - { name: sandbox-no-account, host: "${at1}", sandbox: '{"tokens": {"id_token": "t"}, "last_refresh": "2025-12-01T02:00:00Z"}' }
    - name: sandbox-no-tokens
      host: "${at1}"
      sandbox: '{"tokens": {"account_id": "ann", "id_token": ""}, "last_refresh": "2025-12-01T02:00:00Z"}'
given:
  files:
    home/.codex/auth.json: { text: "${case.host}", mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${case.sandbox}" } }] }
steps:
  - run: { sandbox: box }
    ok: { status: succeeded }
  - expect: { file: home/.codex/auth.json, text: "${case.host}" }
