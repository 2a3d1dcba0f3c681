# OpenCode compacted its history in the middle of a turn, and the user was shown the summary as the answer.
format: 1
id: FIELD-33
summary: A turn goes on through a compaction, whose summary is left out.
after: QUEUE-30
steps:
  - tell:
      to: opencode
      emit:
        - error: ContextOverflowError
        - type: message.updated
          properties: { info: { id: msg_S, sessionID: $thread, role: assistant, parentID: msg_C, summary: true, time: { created: 1 } } }
        - text: { message: msg_S, text: The user asked about a bridge. }
        - assistant: { id: msg_N, parent: msg_D }
        - text: { message: msg_N, text: It is safe. }
        - assistant: { id: msg_N, parent: msg_D, finish: stop }
        - idle
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: It is safe. } }
  - never: { notice: { method: turn/error, params: { will_retry: false } } }
