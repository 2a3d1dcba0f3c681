# A snapshot of a busy server made the proxy forget what the one before had shown, so an answer came twice.
format: 1
id: REG-queue-25
summary: Events that come late do not repeat an earlier turn's text.
given:
  settings: { queue: { interrupt_timeout: 50ms, aborted_update_timeout: 200ms, idle_timeout: 20ms, start_timeout: 2s } }
  scripts: { opencode: { turns: [{ when: B, do: [{ say: once }] }, { when: C, do: [stall] }], otherwise: [], lag: 1ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: A }
  - prompt: { session: s, text: B }
  - hold: { as: events, by: proxy, before: tcp-read }
  - expect: { event: { notice: { method: turn/text, params: { text: once } } } }
  - expect: { event: { notice: { method: turn/ended } } }
  - prompt: { session: s, text: C }
  - prompt: { session: s, text: D }
  - wait: 4s
  - release: events
  - settle
  - expect: { events: { notice: { method: turn/text } }, count: 1 }
