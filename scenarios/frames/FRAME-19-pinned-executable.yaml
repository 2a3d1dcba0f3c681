# The executable was hashed by path and then started by path, which left time to swap it.
format: 1
id: FRAME-19
summary: A hash that does not match starts nothing, and what runs is the very file that was checked.
given:
  settings:
    sessions: { providers: { codex: { sha256: "0000000000000000000000000000000000000000000000000000000000000000" } } }
steps:
  - open-session: { session: s, provider: codex }
    error: { code: pin-mismatch, message: { $contains: bin/codex } }
  - never: { spawn: {}, by: runtime }
  - expect: { event: { log: { level: warn, fields: { sha256: { $save: sha256 } } } } }
  - settings: { sessions: { providers: { codex: { sha256: $sha256 } } } }
  - restart: runtime
  - hold: { by: runtime, before: spawn, as: checked }
  - open-session: { as: open, session: s, provider: codex }
  - reached: checked
  - remove: bin/codex
  - programs: { codex: puppet }
  - release: checked
  - expect: { result: open, ok: { thread: $any } }
  - expect: { events: { spawn: {}, by: runtime }, are: [ { name: codex, program: codex } ] }
  - restore: { session: s }
    error: pin-mismatch
