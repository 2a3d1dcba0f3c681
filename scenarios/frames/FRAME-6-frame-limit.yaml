# The reader was off by one at the limit, and acted on the first part of a line that it then refused.
format: 1
id: FRAME-6
summary: A reply of exactly 4 MiB is accepted, and one byte more fails the transport.
sweep:
  case:
    - name: at-the-limit
      size: 4MiB
      steps:
        - expect: { result: p, ok: { status: started, turn: U } }
        - expect: { process: proxy, is: { alive: true } }
    - name: one-byte-more
      size: 4MiB+1
      steps:
        - expect: { result: p, error: { code: frame-too-large, message: { $contains: "4194304 bytes" } } }
        - expect: { event: { exit: {}, by: proxy } }
        - never: { notice: { method: turn/started } }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U }, note: $pad } }, size: "${case.size}" }
  - ${case.steps}
