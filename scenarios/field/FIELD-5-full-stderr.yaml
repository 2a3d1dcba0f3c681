# Nobody read stderr, so the provider blocked on it while the host waited on stdout.
format: 1
id: FIELD-5
summary: Stderr is drained from the spawn on, and its end is quoted when the provider dies.
sweep:
  size: [64KiB+1, 1MiB]
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { as: open, session: s }
  - expect: { event: { frame: { json: { method: initialize } } } }
  - send: { from: proxy, stream: stderr, raw: { $repeat: x, size: "${size}" } }
  - reply: { from: proxy, request: { method: initialize }, result: {} }
  - expect: { result: open, ok: { thread: T }, within: 5s }
  - send: { from: proxy, stream: stderr, text: out of memory }
  - tell: { to: proxy, exit: 1 }
  - expect:
      event:
        notice:
          method: session/closed
          params: { reason: { message: { $and: [ { $contains: out of memory }, { $len: { $lt: 2KiB } } ] } } }
