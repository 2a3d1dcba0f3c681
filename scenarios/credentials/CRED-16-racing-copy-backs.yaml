# Both runs once compared with the user's file before locking it, so the slower one won.
format: 1
id: CRED-16
summary: However two copy-backs interleave, the user ends with the newer credential.
like: CRED-5
given:
  sandboxes:
    box: { agent: [{ sleep: 100ms }, { write: { home/auth.json: "${at2}" } }] }
    other: { agent: [{ sleep: 100ms }, { write: { home/auth.json: "${at3}" } }] }
steps:
  - run: { as: x, sandbox: box }
  - run: { as: y, sandbox: other }
  - settle
  - interleave:
      actors: [x, y]
      patience: 50ms
      at: [{ file-open: home/.codex }, { file-open: home/.codex/auth.json }, { rename: "home/.codex/*" }, { remove: "*/auth.json.lock" }]
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { file: home/.codex, entries: [auth.json] }
