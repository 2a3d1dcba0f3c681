# A try that the runtime gave up on reaches the sandbox after the provider has refreshed its login.
format: 1
id: RUN-3
summary: A call that has been overtaken changes nothing in the sandbox.
like: CRED-14
given:
  settings: { runs: { link_silence: 1s } }
steps:
  # The second connection carries the write of the host's credential.
  - hold: { by: runtime, after: tcp-connect, nth: 2, as: connected }
  - run: { as: r, sandbox: box }
  - reached: connected
  - hold: { by: sandbox, before: tcp-read, as: late }
  - release: connected
  - reached: late
  - expect: { event: { agent.paused: {} } }
  - release: late
  - expect: { event: { sandbox.call: { op: write, path: home/auth.json, error: overtaken } } }
  - tell: { to: agent }
  - expect: { result: r, ok: { status: succeeded } }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
