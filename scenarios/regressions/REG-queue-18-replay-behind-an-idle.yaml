# An earlier run went idle just as a replay was accepted. The proxy gave the message up, and then it ran.
format: 1
id: REG-queue-18
summary: A replay gets a moment to start, also if the session has just gone idle.
given:
  settings: { queue: { interrupt_timeout: 1ms, aborted_update_timeout: 20ms } }
  scripts: { opencode: { turns: [{ when: second, do: [] }], pause: 1ms, lag: 20ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: first }
  - prompt: { session: s, text: second }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: prompt/undelivered } }, count: 0 }
