# Both runs once compared with the user's file before locking it, so the slower one won.
format: 1
id: CRED-16
summary: However two copy-backs interleave, the user ends with the newer credential.
like: CRED-5
given:
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}" } }, { sleep: 1s }] }
    other: { agent: [{ write: { home/auth.json: "${at3}" } }, { sleep: 1s }] }
steps:
  - run: { as: x, sandbox: box }
  - run: { as: y, sandbox: other }
  - settle
  - interleave:
      actors: [x, y]
      patience: 50ms
      at: [{ file-open: "home/.codex*" }, { rename: "home/.codex/*" }, { remove: "*.lock" }]
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { file: home/.codex, entries: [auth.json] }
