# A valid line longer than the host's buffer killed its reader, and the turn looked busy for ever.
format: 1
id: FIELD-1
summary: A long line is read whole; one past the limit fails the turn visibly and leaves the session usable.
given:
  settings: { sessions: { frame_limit: 1100KiB } }
  scripts:
    codex:
      turns:
        - { when: long, do: [ { say: { $repeat: x, size: 1MiB+1 } } ] }
        - { when: huge, do: [ { say: { $repeat: x, size: 1100KiB } } ] }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: long }
  - expect: { event: { notice: { method: turn/text, params: { text: { $len: 1048577 } } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - prompt: { session: s, text: huge }
  - expect: { event: { notice: { method: turn/ended, params: { status: failed, error: { $contains: frame limit } } } } }
  - prompt: { session: s, text: again }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - session-status: { session: s }
    ok: { thread: "${thread}" }
