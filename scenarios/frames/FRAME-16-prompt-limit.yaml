# An oversized prompt was written anyway and broke the connection. Escapes can also take a prompt that is
# within its own limit past the frame limit.
format: 1
id: FRAME-16
summary: An oversized prompt is refused before anything is written, and the next one works.
sweep:
  case:
    - { name: one-byte-over, text: { $repeat: x, size: 1MiB+1 } }
    - { name: over-once-escaped, text: { $repeat: "\x01", size: 700KiB } }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - moment: opened
  - prompt: { session: s, text: "${case.text}" }
    error: { code: too-large }
  - never: { event: { pipe-write: { pipe: proxy.stdin } }, since: opened }
  - never: { event: { file-write: {}, by: runtime }, since: opened }
  - prompt: { session: s, text: { $repeat: x, size: 1MiB } }
    ok: { status: started }
