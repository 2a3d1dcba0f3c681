# Each read was decoded alone, so a character that spanned reads turned into U+FFFD.
format: 1
id: FIELD-3
summary: Text that arrives one byte at a time is unchanged.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - fault: { by: runtime, before: { pipe-read: proxy.stdout }, do: { chunk: 1 }, times: always }
  - send: { from: proxy, json: { method: item/agentMessage/delta, params: { threadId: T, delta: 5 € 😀 } } }
  - expect: { event: { notice: { method: turn/text, params: { text: 5 € 😀 } } } }
