# Copy-back must not sign in again a user who has signed out.
format: 1
id: CRED-14
summary: If the user's file goes during the run, none is created.
like: CRED-5
given:
  sandboxes:
    box: { agent: [{ write: { home/auth.json: "${at2}" } }, pause] }
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - remove: home/.codex/auth.json
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: home/.codex, entries: [] }
