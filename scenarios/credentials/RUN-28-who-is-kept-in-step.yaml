# A spent token costs a run, so a refreshed login does not wait for the next comparison.
format: 1
id: RUN-28
summary: A new run gets a running one's refreshed login at once, and a login that comes home goes out at once.
like: CRED-5
given:
  settings: { runs: { login_sync: 5s } }
  files:
    bob/auth.json: { json: { tokens: { account_id: bob, refresh_token: refresh-of-bob }, last_refresh: "2025-12-01T01:00:00Z" }, mode: "0600" }
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}" } }, { sleep: 1h }] }
    bobs: { agent: [{ sleep: 1h }] }
    sharing: { agent: [{ sleep: 1h }] }
    other: { agent: [pause, { write: { home/auth.json: "${at3}" } }, { sleep: 1h }] }
steps:
  - run: { as: b, sandbox: bobs, home: bob, timeout: 5m }
  - expect: { event: { sandbox.call: { op: exec, sandbox: bobs } } }
  - run: { as: x, sandbox: box, timeout: 5m }
  - expect: { event: { sandbox.call: { op: exec, sandbox: box } } }
  - moment: alone
  - never: { event: { sandbox.call: { op: read } }, since: alone, for: 6s }

  # The newcomer waits for a slow sandbox.
  - fault: { by: sandbox, before: { file-read: "*/box/home/auth.json" }, do: { delay: 1s } }
  - run: { as: y, sandbox: other, timeout: 5m }
  - expect: { event: agent.paused }
  - expect: { file: sandboxes/other/home/auth.json, text: "${at2}" }

  # One that shares the login is lent the new tokens when it asks, so its file is left alone.
  - run: { as: z, sandbox: sharing, share_login: true, timeout: 5m }
  - expect: { event: { sandbox.call: { op: exec, sandbox: sharing } } }
  - wait: 1s
  - tell: { to: agent#3 }
  - wait: 5s
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { file: sandboxes/box/home/auth.json, text: "${at3}" }
  - expect: { file: sandboxes/sharing/home/auth.json, text: "${at2}" }
  - close: runtime
