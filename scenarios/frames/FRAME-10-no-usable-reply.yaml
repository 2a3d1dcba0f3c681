# A request could wait for ever, or buffer without bound, on a provider that never got to its reply.
format: 1
id: FRAME-10
summary: Silence, a broken frame or a flood ahead of the reply fails the request, says why, and stops the proxy.
sweep:
  case:
    - name: silence
      steps:
        - expect: { result: p, error: { code: timeout, message: { $contains: did not answer turn/start within 30s } }, at: 30s }
    - name: broken-frame
      steps:
        - send: { from: proxy, text: '{"id": 3, "resul' }
        - expect: { result: p, error: { code: malformed-frame, message: { $contains: resul } }, within: 1s }
    - name: too-many
      steps:
        - send: { from: proxy, json: { method: warning }, times: 1024 }
        - settle
        - expect: { result: p, pending: true }
        - send: { from: proxy, json: { method: warning } }
        - expect: { result: p, error: { code: backlog, message: { $contains: 1024 frames } } }
    - name: too-much
      steps:
        - send: { from: proxy, json: { method: warning, params: $pad }, size: 4MiB, times: 4 }
        - settle
        - expect: { result: p, pending: true }
        - send: { from: proxy, json: { method: warning } }
        - expect: { result: p, error: { code: backlog, message: { $contains: 16777216 bytes } } }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - ${case.steps}
  - expect: { event: { exit: {}, by: proxy }, within: 3s }
