# Two sandboxes held copies of one single-use refresh token. Both refreshed, and the second was
# told to sign in again. With `share_login` the host's file is the only store.
format: 1
id: FIELD-23
summary: Providers that share a login cause one refresh between them, and both get its tokens.
like: CRED-5
given:
  sandboxes:
    box: { agent: [pause, refresh, pause] }
    other: { agent: [pause, refresh, pause] }
steps:
  - run: { as: x, sandbox: box, share_login: true }
  - expect: { event: { agent.paused: { sandbox: box } } }
  - run: { as: y, sandbox: other, share_login: true }
  - expect: { event: { agent.paused: { sandbox: other } } }
  - tell: { to: agent#1 }
  - tell: { to: agent#2 }
  - expect: { event: { callback: { method: login/refresh } } }
  - expect: { event: { mark: { name: home-lock-contended } } }
  - write: { file: home/.codex/auth.json, text: "${at2}", mode: "0600" }
  - reply: { callback: login/refresh, result: {} }
  - expect: { event: { agent.paused: { sandbox: box } } }
  - expect: { event: { agent.paused: { sandbox: other } } }
  - expect: { file: sandboxes/box/home/auth.json, json: { tokens: { refresh_token: refresh-0200 } } }
  - expect: { file: sandboxes/other/home/auth.json, json: { tokens: { refresh_token: refresh-0200 } } }
  - expect: { events: { callback: { method: login/refresh } }, count: 1 }

  # The lent copies bear a later time than the host's next login, and must not replace it.
  - write: { file: home/.codex/auth.json, text: "${at3}", mode: "0600" }
  - tell: { to: agent#1 }
  - tell: { to: agent#2 }
  - expect: { result: x, ok: { status: succeeded } }
  - expect: { result: y, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
  - expect: { file: sandboxes/box/home/auth.json, exists: false }
  - expect: { events: { log: { level: warn } }, count: 0 }

  # With private copies, the second run must be given what the first has refreshed.
  - run: { as: first, sandbox: box }
  - expect: { event: { agent.paused: { sandbox: box } } }
  - tell: { to: agent }
  - expect: { event: { agent.paused: { sandbox: box } } }
  - sandboxes: { other: { agent: [refresh] } }
  - run: { sandbox: other }
    ok: { status: succeeded }
  - tell: { to: agent#3 }
  - expect: { result: first, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, json: { tokens: { refresh_token: refresh-0300-next-next } } }
