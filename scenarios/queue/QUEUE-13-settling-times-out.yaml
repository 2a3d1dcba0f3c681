# A provider that skipped one of the two events after an abort left the message waiting for good.
format: 1
id: QUEUE-13
summary: Settling gives up on a missing event.
sweep:
  case:
    - { name: only-idle, events: [idle], after: 5s }
    - name: only-update
      events: [{ assistant: { id: msg_M, parent: msg_A, error: MessageAbortedError } }]
      after: 10s
    - { name: neither, events: [], after: 10s }
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - expect: { event: { opencode.abort: { session: $thread } }, as: aborted }
  - wait: 1s
  - tell: { to: opencode, emit: $case.events }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, at: $case.after, since: aborted }
  - wait: 20s
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 2 }
  - expect: { events: { opencode.abort: {} }, count: 1 }
