# A stop waited in line behind a request to a provider that had hung.
format: 1
id: SESSION-8
summary: A stop does not wait for a silent provider, and fails the requests that do.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - prompt: { as: next, session: s, text: behind it }
  - settle
  - stop-session: { session: s }
    within: 1s
  - expect: { result: p, error: { code: stopped } }
  - expect: { result: next, error: { code: stopped } }
  - expect: { events: { notice: { method: prompt/undelivered } }, are: [ { params: { message: m1, maybe_delivered: true } } ] }
  - prompt: { session: s, message: m1, text: hello }
    error: { code: maybe-delivered }
  - expect: { events: { spawn: { name: proxy } }, count: 1 }
