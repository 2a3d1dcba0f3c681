# OpenCode replays no events, so a failure during a gap is known only from the history.
format: 1
id: QUEUE-28
summary: A turn whose model failed while the event stream was down ends as failed.
given:
  settings: { proxy: { reconnect_delay: 2s } }
  scripts: { opencode: { otherwise: [stall, { fail: 400 }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - tell: { to: opencode, stream: cut }
  - expect: { event: { log: { message: lost OpenCode's event stream } } }
  - tell: { to: opencode, go: true }
  - expect: { event: { notice: { method: turn/ended, params: { status: failed, error: { $contains: "400" } } } } }
