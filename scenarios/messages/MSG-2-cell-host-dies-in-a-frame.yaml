# The cell host writes the length of a frame and two bytes of it, and crashes.
format: 1
id: MSG-2
summary: A cell host that dies inside a frame fails its cell, and is replaced.
given:
  scripts:
    cell-host:
      faults:
        - { on: { provider: $any }, nth: 2, launch: 1, do: [{ truncate: 6 }, forward, { kill: SEGV }] }
steps:
  - cell-execute: { session: s, call_id: call-1, source: text("one") }
    error: $any
  - expect: { event: { exit: { signal: SEGV }, by: cell-host } }
  - cell-execute: { session: s, call_id: call-2, source: text("two") }
    ok: { state: result }
