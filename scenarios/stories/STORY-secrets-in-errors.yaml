# A provider quotes its key when that is refused, and the runtime quotes the provider.
format: 1
id: STORY-secrets-in-errors
summary: A provider's key shows neither in its error nor at the edge of its quoted stderr.
given:
  programs: { proxy: puppet }
vars:
  key: made-up-0123456789-0123456789-0123456789-0123456789-0123456789-end
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s, env: { OWN_API_KEY: $key } }
  - prompt: { as: p, session: s, text: hello }
  - reply: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - expect: { result: p, ok: { turn: U } }
  - send:
      from: proxy
      json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: failed, error: { message: "bad ${key}" } } } }
  - expect: { event: { notice: { method: turn/ended } }, is: { params: { error: { $contains: "bad [redacted]" } } } }

  - prompt: { as: q, session: s, text: again }
  - expect: { event: { frame: { json: { method: turn/start, params: { input: [{ text: again }] } } } } }
  # Only the last 1 KiB is quoted, and the key lies across its start.
  - send: { from: proxy, stream: stderr, raw: { $join: ["bad ${key} ", { $repeat: x, size: 1000 }] } }
  - tell: { to: proxy, exit: 1 }
  - expect: { result: q, error: { message: { $contains: "bad [redacted] xxx" } } }
