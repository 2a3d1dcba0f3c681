# The log is all that tells a user whose login they have after a run.
format: 1
id: CRED-29
summary: Copy-back logs `installed` if the sandbox's login stays, and `host-kept` if it gives way to one that the user just wrote.
like: CRED-5
vars:
  bob: '{"tokens": {"account_id": "bob", "refresh_token": "refresh-of-bob"}, "last_refresh": "2025-11-01T01:00:00Z"}'
  eve: '{"tokens": {"account_id": "eve", "refresh_token": "refresh-of-eve"}, "last_refresh": "2025-11-01T01:00:00Z"}'
  as_bob: { write: { file: home/.codex/auth.json, text: "${bob}", mode: "0600" } }
  as_eve: { write: { file: home/.codex/auth.json, text: "${eve}", mode: "0600" } }
sweep:
  case:
    - { name: nothing, steps: [{ release: h }], has: "${at2}", outcome: installed }
    - { name: logs-in, steps: [$as_bob, { release: h }], has: "${bob}", outcome: host-kept }
    - name: logs-in-twice
      steps: [$as_bob, { hold: { as: g, by: runtime, after: { rename: home/.codex/auth.json } } }, { release: h }, { reached: g }, $as_eve, { release: g }]
      has: "${eve}"
      # Ours was in place, until the user wrote over it.
      outcome: installed
steps:
  - hold: { as: h, by: runtime, before: { rename: home/.codex/auth.json } }
  - run: { as: r, sandbox: box }
  - reached: h
  - ${case.steps}
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: $case.has }
  - expect: { file: home/.codex, entries: [auth.json] }
  - expect: { events: { log: { message: credential copy-back } }, are: [{ fields: { outcome: $case.outcome } }] }
