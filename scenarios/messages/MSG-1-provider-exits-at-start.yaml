# A provider that exits at once is tried again by the next request.
format: 1
id: MSG-1
summary: A session opens after its provider's first launch has failed.
given:
  scripts:
    codex:
      launches:
        - faults: { on: start, do: { exit: 1 } }
        - {}
steps:
  - open-session: { session: s, provider: codex }
    error: $any
  - expect: { event: { fault: { action: exit 1 }, by: codex } }
  - open-session: { session: s, provider: codex }
    ok: { thread: $any }
