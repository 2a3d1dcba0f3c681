# What a provider wrote is the only clue to its failure, and it may hold the key that it was given.
format: 1
id: FRAME-29
summary: Errors and logs quote the start of a provider's line, without its keys.
vars:
  key: given-0123456789-0123456789-0123456789
sweep:
  case:
    - name: many-keys
      steps:
        - send: { from: proxy, text: { $repeat: $key, times: 30 } }
        - expect:
            event: { log: { fields: { provider: proxy, line: { $join: ['"', { $repeat: "[redacted]", times: 20 }, '"…'] } } } }
    - name: broken-frame-skipped
      steps:
        - send: { from: proxy, text: '{"id":' }
        - expect: { event: { log: { fields: { line: '"{\"id\":"' } } } }
        - send: { from: proxy, text: "{\"id\":${id},\"error\":null,\"result\":{\"turn\":{\"id\":\"U\"}}}" }
        - expect: { result: p, ok: { turn: U } }
    - name: refusal
      steps:
        - send: { from: proxy, json: { id: $id, error: { message: "${key} is wrong" } } }
        - expect: { result: p, error: { code: provider-refused, message: "proxy refused turn/start: [redacted] is wrong" } }
    - name: failed-turn
      steps:
        - send: { from: proxy, json: { id: $id, result: { turn: { id: U } } } }
        - send: { from: proxy, json: { method: error, params: { threadId: T, turnId: U, error: { message: $key }, willRetry: true } } }
        - expect: { event: { notice: { method: turn/error, params: { error: "[redacted]", will_retry: true } } } }
    - name: blank-last-line
      steps:
        - send: { from: proxy, raw: " " }
        - tell: { to: proxy, exit: 3 }
        - expect: { result: p, error: { message: proxy ended with exit code 3 } }
    - name: late-last-words
      steps:
        - tell: { to: proxy, close: stdout }
        - wait: 400ms
        - send: { from: proxy, stream: stderr, text: "${key} is wrong" }
        - expect: { result: p, error: { message: 'proxy closed its stdout; its stderr ends with "[redacted] is wrong"' } }
given:
  programs: { proxy: puppet }
  settings: { sessions: { junk: skip } }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s, env: { SERVICE_API_KEY: $key } }
  - expect: { events: { frame: { stream: stdin, json: { method: initialized } } }, count: 1 }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - ${case.steps}
  - stop-session: { session: s }
