# A runtime that starts while the sandbox is out of reach must not leave the newest login there for good.
format: 1
id: RUN-10
summary: An open run that cannot be torn down at the start is torn down later, unasked.
like: CRED-14
steps:
  - run: { as: r, sandbox: box }
  - expect: { event: { agent.paused: {} } }
  - kill: runtime
  - kill: sandbox
  - restart: runtime
  - expect: { event: { log: { message: an open run cannot be torn down yet } } }
  - start: { program: sandbox, remote: true }
  - expect: { event: { notice: { method: run/recovered } } }
  - expect: { file: home/.codex/auth.json, text: "${at2}" }
