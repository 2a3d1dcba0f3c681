# A subagent asked for permission under its own session id. The host's filter dropped the request, so the
# child waited for an answer and the parent for the child.
format: 1
id: FIELD-26
summary: Requests from subagents at any depth reach the caller, and each gets an answer.
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - tell:
      to: opencode
      emit:
        - { child: ses_child }
        - { child: ses_grandchild, session: ses_child }
        - { permission: per_1, session: ses_grandchild }
        - { permission: per_2, session: ses_child }
        - { permission: per_3, session: ses_grandchild }
  - reply:
      callback: provider/request
      request: { params: { session: s, params: { threadId: $thread, itemId: per_1, command: make } } }
      result: { decision: accept }
  - expect: { event: { opencode.permit: { request: per_1, reply: once } } }
  - reply:
      callback: provider/request
      request: { params: { params: { itemId: per_2 } } }
      error: { code: broken, message: The dialog crashed. }
  - expect: { event: { opencode.permit: { request: per_2, reply: reject } } }
  # A subagent's idle is not the turn's.
  - tell: { to: opencode, emit: [{ type: session.idle, session: ses_child }] }
  - never: { event: { notice: { method: turn/ended } }, for: 100ms }
  # Nobody has decided the third when the turn ends.
  - tell: { to: opencode, emit: [idle] }
  - expect: { event: { opencode.permit: { request: per_3, reply: reject } } }
