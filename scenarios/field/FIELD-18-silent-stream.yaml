# The event socket died with no close and no error. The read never returned, and the session froze while it
# showed as connected.
format: 1
id: FIELD-18
summary: A stream with no bytes for 45 s is replaced, and a quiet one with heartbeats is kept.
given:
  scripts: { opencode: { otherwise: [{ say: "Before, " }, stall, { say: after. }] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - wait: 2m
  - expect: { events: { opencode.stream: {} }, are: [{ state: open }] }
  - tell: { to: opencode, emit: [busy] }
  - tell: { to: opencode, stream: silence }
  - tell: { to: opencode, go: true }
  # The timeout, then the delay before a reconnect.
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } }, at: 45200ms }
  - expect:
      events: { notice: { method: turn/text } }
      are: [{ params: { text: "Before, " } }, { params: { text: after. } }]
