# Members of a workspace share its account id, so a colleague's newer login replaced the user's.
format: 1
id: FIELD-40
summary: A login of another user of the account is neither kept in a sandbox nor copied back.
vars:
  # The middle of each id token is {"sub": NAME}.
  ann: { tokens: { account_id: team, id_token: e30.eyJzdWIiOiJhbm4ifQ.x }, last_refresh: "2025-12-01T01:00:00Z" }
  bob: { tokens: { account_id: team, id_token: e30.eyJzdWIiOiJib2IifQ.x }, last_refresh: "2025-12-01T02:00:00Z" }
given:
  files:
    home/.codex/auth.json: { json: $ann, mode: "0600" }
    sandboxes/box/home/auth.json: { json: $bob, mode: "0600" }
  sandboxes:
    box: { agent: [pause, { write: { home/auth.json: $bob } }] }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: agent.paused }
  - expect: { file: sandboxes/box/home/auth.json, json: $ann }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, json: $ann }
