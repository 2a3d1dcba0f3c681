# Each failed start would otherwise leave a server running and a session directory that no thread owns.
format: 1
id: FRAME-26
summary: A thread that cannot be started says why, and leaves neither a server nor a directory.
vars:
  broken: { answer: { status: 500, body: {} } }
sweep:
  case:
    - { name: silent, program: puppet, script: { ignore-eof: true }, says: did not give its address in 25s, at: 25s }
    - { name: silent-and-stubborn, program: puppet, script: { ignore-eof: true, ignore-term: true }, says: did not give its address, at: 26s }
    - { name: exits, program: puppet, script: { exit: 1 }, says: ended its output before it gave its address, at: 0s }
    - name: no-providers
      program: opencode
      script: { faults: [{ on: { host: { path: /config/providers } }, do: $broken }] }
      says: GET /config/providers failed
      at: 400ms
    - name: no-events
      program: opencode
      script: { faults: [{ on: { host: { path: /event } }, do: $broken }] }
      says: "event stream: 500"
      at: 0s
    - name: no-session
      program: opencode
      script: { faults: [{ on: { host: { method: POST, path: /session } }, do: $broken }] }
      says: "POST /session failed: 500"
      at: 0s
    - name: no-id
      program: opencode
      script: { faults: [{ on: { host: { method: POST, path: /session } }, do: { answer: { status: 200, body: {} } } }] }
      says: a session with no id
      at: 0s
given:
  programs: { opencode: $case.program }
  scripts: { opencode: $case.script }
steps:
  - open-session: { as: x, session: s }
  - expect: { result: x, error: { code: provider-refused, message: { $and: [{ $starts: proxy refused thread/start }, { $contains: $case.says }] } }, at: $case.at }
  - expect: { process: opencode, is: { alive: false } }
  - never: { signal: { to: opencode }, by: runtime }
  - expect: { file: runtime/opencode, entries: [] }
  - restore: { session: s }
    error: no-session
