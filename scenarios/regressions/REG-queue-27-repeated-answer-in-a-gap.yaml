# The proxy asked for a cut-off answer again, and all of it came in a gap of the events. Its text was lost, and the turn never ended.
format: 1
id: REG-queue-27
summary: The answer to a message of the proxy's own is taken from the history too.
given:
  scripts:
    opencode:
      turns: [{ do: [{ wait: 1ms }] }, { do: [{ stream: { text: cut off, every: 50ms } }] }, { do: [{ say: the whole answer }] }]
      pause: 20ms
steps:
  - open-session: { session: s }
  - tell: { call: abort, do: { delay: 35ms }, to: opencode }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second }
  # The fixed schedule puts the gap there, and its snapshot has the text. On any other, the invariants judge the text.
  - fault: { by: proxy, before: tcp-read, nth: 5, times: 2, do: { error: ECONNRESET } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
