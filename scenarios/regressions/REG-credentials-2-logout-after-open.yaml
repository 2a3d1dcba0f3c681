# An open file keeps its contents when its name is removed, so copy-back missed a logout and undid it.
format: 1
id: REG-credentials-2
summary: A logout after copy-back has opened the file stays a logout.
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
  - expect: { file: home/.codex, entries: [] }
