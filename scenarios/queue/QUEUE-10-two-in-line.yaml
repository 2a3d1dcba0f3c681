# The second message's timer fired between the first one's replay and its start, and that abort wiped the
# replay.
format: 1
id: QUEUE-10
summary: Two queued messages are replayed in turn.
sweep:
  gap: [0ms, 1ms, 2s]
given:
  scripts: { opencode: { lag: 20ms, turns: [{ when: Message A, do: [stall] }], otherwise: [{ wait: 1s }, { say: Done }] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - wait: ${gap}
  - prompt: { session: s, message: C, text: Message C }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } } }
  - expect: { event: { opencode.abort: { session: $thread } }, as: aborted }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect:
      events: [{ opencode.prompt: {} }, { opencode.started: {} }, { opencode.abort: {} }]
      since: aborted
      are:
        - { body: { messageID: msg_B } }
        - { message: msg_B, parts: 1 }
        - { status: 200 }
        - { body: { messageID: msg_C } }
        - { message: msg_C, parts: 1 }
