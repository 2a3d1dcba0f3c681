# The user logged in to another account just before copy-back's rename, and lost that login.
format: 1
id: CRED-25
summary: A login that the user writes during copy-back stays, also if the runtime then crashes.
like: CRED-5
vars:
  bob: '{"tokens": {"account_id": "bob", "refresh_token": "refresh-of-bob"}, "last_refresh": "2025-11-01T01:00:00Z"}'
sweep:
  how: [kill, power-loss]
  way:
    - { name: in-place, steps: [] }
    - { name: new-file, steps: [{ remove: home/.codex/auth.json }] }
steps:
  - hold: { as: h, by: runtime, before: { rename: home/.codex/auth.json } }
  - run: { as: r, sandbox: box }
  - reached: h
  - ${way.steps}
  - write: { file: home/.codex/auth.json, text: "${bob}", mode: "0600" }
  - fault: { by: runtime, after: [{ rename: "home/.codex/*" }, { remove: "home/.codex/*" }], nth: each, do: $how }
  - release: h
  - expect: { result: r }
  - heal
  - restart: runtime
  - wait: 1s
  - expect: { file: home/.codex/auth.json, text: "${bob}" }
  - expect: { file: home/.codex, entries: [auth.json] }
