# A pty takes only so much from a writer while nobody reads it, and a write can fail.
format: 1
id: OWN-44
summary: Keys wait for room as long as `input_timeout` says, and a failure tells how many were typed.
after: OWN-1
given:
  settings: { ownership: { input_timeout: 2s } }
sweep:
  case:
    - name: no-room
      steps:
        - freeze: p
        - type: { as: w, pane: p, text: { $repeat: "\x15", size: 128KiB } }
        - expect:
            result: w
            error: { code: pty-failed, message: { $glob: "*; only * of 131072 bytes were typed" } }
            not-before: 2s
            within: 2500ms
        - thaw: p
    - name: room-taken-by-another
      steps:
        - freeze: p
        - hold: { actor: w, before: pty-write }
        - type: { as: w, pane: p, text: "\x15" }
        - reached: w
        - type: { as: long, pane: p, text: { $repeat: "\x15", size: 128KiB } }
        - wait: 200ms
        - release: w
        - wait: 200ms
        - thaw: p
        - expect: { result: w, ok: {} }
        - expect: { result: long, ok: {} }
    - name: first-write-fails
      steps:
        - fault: { by: runtime, before: pty-write, do: { error: EIO } }
        - type: { pane: p, text: Hello }
          error: { code: pty-failed, message: { $not: { $contains: were typed } } }
    - name: second-write-fails
      steps:
        - fault: { by: runtime, before: pty-write, nth: 2, do: { error: EIO } }
        - type: { pane: p, text: { $repeat: "\x15", size: 1025 } }
          error: { code: pty-failed, message: { $ends: only 1024 of 1025 bytes were typed } }
steps:
  - ${case.steps}
