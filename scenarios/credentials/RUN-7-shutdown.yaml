# A runtime that is asked to exit must not leave a provider running, or its login behind.
format: 1
id: RUN-7
summary: Shutdown cancels a run and tears it down.
like: CRED-14
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - close: runtime
  - expect: { result: r, ok: { status: failed, exit: { signal: TERM }, error: { code: cancelled } } }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
