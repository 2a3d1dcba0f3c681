# A stop may claim success only for what it has seen gone, and must not give up or pass over a process too soon.
format: 1
id: SESSION-24
summary: A stop tries four times a second until `kill_timeout`, says what kept it, and leaves other sessions alone.
given:
  settings: { sessions: { kill_timeout: 1s } }
sweep:
  case:
    - name: no-list
      steps:
        - fault: { by: runtime, before: process-list, do: { error: EIO }, times: always }
        - stop-session: { as: x, session: s }
        - expect: { result: x, error: { code: stop-failed, message: { $starts: the processes cannot be scanned } }, at: 1s }
        - expect: { events: { process-list: { error: $any } }, count: 4 }
    - name: no-environment
      steps:
        - fault: { by: runtime, before: process-env, do: { error: EIO }, times: always }
        - stop-session: { as: x, session: s }
        - expect: { result: x, error: stop-failed, at: 1s }
    - name: helper-ends-as-it-is-read
      steps:
        - stop-session: { session: other }
        - hold: { by: runtime, after: process-list, as: listed }
        - stop-session: { as: x, session: s }
        - reached: listed
        - kill: "codex#3"
        # The first that is read is the scenario's own process.
        - fault: { by: runtime, before: process-env, nth: 2, do: { error: EIO } }
        - release: listed
        - expect: { result: x, ok: {}, at: 0s }
    - name: helper-survives
      steps:
        - fault: { by: runtime, before: { signal: KILL }, do: { error: EPERM }, times: always }
        - stop-session: { as: x, session: s }
        - expect: { result: x, error: { code: stop-failed, message: { $ends: is still running } }, at: 1s }
        - expect: { events: { process-list: {} }, since: x, count: 4 }
        - expect: { process: "codex#1", is: { alive: true } }
    - name: nobody-waits
      steps:
        - fault: { by: runtime, before: process-list, do: { error: EIO }, times: always }
        - kill: "codex#2"
        - expect: { event: { log: { level: warn, message: a provider could not be stopped, fields: { session: s } } } }
steps:
  - open-session: { session: other, provider: codex }
  - open-session: { session: s, provider: codex }
  - tell: { to: codex, leave-child: session }
  - ${case.steps}
  - heal
  - stop-session: { session: s }
