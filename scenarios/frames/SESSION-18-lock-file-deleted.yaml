# Somebody deleted `store/lock`, and a second runtime took over the first one's sessions.
format: 1
id: SESSION-18
summary: A second runtime is kept out of a store whose lock file has gone.
steps:
  - open-session: { session: s, provider: codex }
  - remove: runtime/store/lock
  - start: { program: runtime, as: second }
  - expect: { event: { exit: { code: 2 }, by: second } }
  - expect: { process: codex, is: { alive: true } }
