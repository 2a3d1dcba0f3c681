# The host takes no lock, so a logout just before the rename is lost. INV-2 allowed that after the runtime's
# last read, but not after its open, though an open file keeps its contents when its name is removed.
format: 1
id: REG-credentials-2
summary: A copy-back decides by the file that it opened.
given:
  files:
    home/.codex/auth.json: { json: { tokens: { account_id: ann, id_token: old-token }, last_refresh: "2025-12-01T03:00:00Z" } }
  sandboxes:
    box:
      agent:
        - write:
            home/auth.json: '{"tokens":{"account_id":"ann","id_token":"new-token"},"last_refresh":"2025-12-01T08:00:00Z"}'
steps:
  - hold: { as: h, by: runtime, before: { file-read: home/.codex/auth.json }, nth: 2 }
  - run: { sandbox: box, as: x }
  - expect: { event: { hold: { name: h } } }
  - remove: home/.codex/auth.json
  - release: h
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, json: { tokens: { id_token: new-token } } }
