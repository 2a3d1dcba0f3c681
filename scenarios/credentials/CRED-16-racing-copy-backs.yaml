# Both runs once compared with the host's file before locking it, so the slower one won.
format: 1
id: CRED-16
summary: However two copy-backs interleave, the host ends with the newer credential.
like: CRED-5
given:
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}" } }, pause] }
    other: { agent: [{ write: { home/auth.json: "${at3}" } }, pause] }
steps:
  - run: { as: x, sandbox: box }
  - expect: { event: { agent.paused: { sandbox: box } } }
  - run: { as: y, sandbox: other }
  - expect: { event: { agent.paused: { sandbox: other } } }
  - interleave:
      actors: [x, y]
      at: [{ file-open: "home/.codex*" }, { rename: "home/.codex/*" }, { remove: "*.lock" }]
  - tell: { to: agent#1 }
  - tell: { to: agent#2 }
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { file: home/.codex, entries: [auth.json] }
