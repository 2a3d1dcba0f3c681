# The sandbox's copy is to be compared with the user's file as it is now, not as it was sent.
format: 1
id: CRED-17
summary: A credential that the user refreshed during the run is kept.
like: CRED-14
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - write: { file: home/.codex/auth.json, text: "${at3}", mode: "0600" }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at3}" }
