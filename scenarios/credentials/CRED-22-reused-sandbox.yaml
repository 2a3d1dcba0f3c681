# Provisioning once wiped a reused sandbox's home, with its sessions and the only live token.
format: 1
id: CRED-22
summary: A reused sandbox keeps its sessions, and its credential only if that is newer.
like: CRED-5
sweep:
  case:
    - { name: newer, holds: "${at3}", gets: "${at3}" }
    - name: equal
      holds: '{"tokens": {"account_id": "ann", "id_token": "id-token-other"}, "last_refresh": "2025-12-01T02:00:00Z"}'
      gets: "${at2}"
    - { name: older, holds: "${at1}", gets: "${at2}" }
    - name: other-account
      holds: '{"tokens": {"account_id": "bob", "id_token": "id-token-of-bob"}, "last_refresh": "2025-12-01T03:00:00Z"}'
      gets: "${at2}"
given:
  files:
    home/.codex/auth.json: { text: "${at2}", mode: "0600" }
    sandboxes/box/home/auth.json: { text: "${case.holds}", mode: "0644" }
    sandboxes/box/home/sessions/rollout.jsonl: an earlier conversation
  sandboxes:
    box: { agent: [pause] }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - expect: { file: sandboxes/box/home/auth.json, text: "${case.gets}", mode: "0600" }
  - expect: { file: sandboxes/box/home/sessions/rollout.jsonl, text: an earlier conversation }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
