# Two runs had copies of one refresh token, and the second to use it was refused.
format: 1
id: RUN-14
summary: A login that one run refreshes reaches the runs that overlap it.
like: CRED-5
sweep:
  first: [5s, 0ms]
given:
  sandboxes:
    box: { agent: [{ sleep: 1s }, refresh, { sleep: $first }] }
    other: { agent: [{ sleep: 3s }, refresh] }
steps:
  - run: { as: x, sandbox: box }
  - run: { as: y, sandbox: other }
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, json: { tokens: { refresh_token: refresh-0100-next-next } } }
