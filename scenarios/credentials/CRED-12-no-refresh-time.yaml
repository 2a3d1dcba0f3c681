# A missing time must count as neither the oldest nor the newest.
format: 1
id: CRED-12
summary: Nothing is copied back if either refresh time is missing or unreadable.
like: CRED-5
vars:
  missing: '{"tokens": {"account_id": "ann", "refresh_token": "refresh-undated"}}'
  garbled: '{"tokens": {"account_id": "ann", "refresh_token": "refresh-garbled"}, "last_refresh": "yesterday"}'
sweep:
  case:
    - { name: host-missing, host: "${missing}", sandbox: "${at2}" }
    - { name: host-garbled, host: "${garbled}", sandbox: "${at2}" }
    - { name: sandbox-missing, host: "${at1}", sandbox: "${missing}" }
    - { name: sandbox-garbled, host: "${at1}", sandbox: "${garbled}" }
given:
  files:
    home/.codex/auth.json: { text: "${case.host}", mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${case.sandbox}" } }] }
steps:
  - run: { sandbox: box }
  - expect: { file: home/.codex/auth.json, text: "${case.host}" }
