# A service that restarts has a new address, and no longer knows how its provider ends.
format: 1
id: RUN-8
summary: A run outlives a restart of the sandbox service, and an unknown exit is no success.
like: CRED-14
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - kill: sandbox
  - start: { program: sandbox, remote: true }
  - wait: 1s
  - expect: { result: r, pending: true }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: failed, error: { message: { $contains: unknown status } } } }
  - expect: { events: { spawn: {}, by: sandbox }, count: 1 }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
