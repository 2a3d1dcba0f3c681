# Any step finish that came down the shared event stream was taken for the blocker's.
format: 1
id: QUEUE-7
summary: Only the blocker's step finish counts.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell:
      to: opencode
      emit:
        - busy
        - { assistant: { id: msg_L, parent: msg_A } }
        - { assistant: { id: msg_M, parent: msg_A } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, as: sent }
  - tell:
      to: opencode
      emit:
        - { assistant: { id: msg_L, parent: msg_A, finish: tool-calls } }
        - { step-finish: msg_L }
        - { step-finish: msg_M, session: ses_other }
  - expect: { event: { opencode.abort: { session: $thread } }, at: 3s, since: sent }
  - expect: { events: { opencode.abort: {} }, count: 1 }
