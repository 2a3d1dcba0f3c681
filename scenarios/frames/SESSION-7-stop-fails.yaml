# A provider that could not be killed was forgotten, and a second one was started beside it.
format: 1
id: SESSION-7
summary: A stop that cannot be shown to have worked is reported, and no second provider starts until it has.
given:
  settings: { sessions: { stop_grace: 100ms, kill_timeout: 500ms } }
  scripts: { codex: { ignores: [term, end-of-input] } }
steps:
  - open-session: { session: s, provider: codex }
  - fault: { by: runtime, before: signal, do: { error: EPERM }, times: always }
  - stop-session: { session: s }
    error: { code: stop-failed }
  - restore: { session: s }
    error: { code: stop-failed }
  - heal
  - restore: { session: s }
  - expect:
      events: [ { spawn: { name: codex } }, { exit: {}, by: codex } ]
      are: [ { name: codex }, { signal: KILL }, { name: codex } ]
