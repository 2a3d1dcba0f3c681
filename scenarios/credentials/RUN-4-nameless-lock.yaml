# A lock with no name in it may be one that another program is just writing.
format: 1
id: RUN-4
summary: A lock that names no holder is honoured for 30 s, and then broken.
like: CRED-5
steps:
  - write: { file: home/.codex/auth.json.lock, text: "" }
  - run: { as: r, sandbox: box }
  - expect: { result: r, ok: { status: succeeded }, at: 30s }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
  - expect: { file: home/.codex, entries: [auth.json] }
