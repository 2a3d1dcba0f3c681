# OpenCode takes up a queued message a few milliseconds after a step finish, so the abort for that message
# often lands on its answer. The message then counted as started, and the user heard nothing.
format: 1
id: QUEUE-20
summary: An answer that our own abort cut off is asked for again.
vars:
  lose: [{ tell: { to: opencode, call: abort, do: lose-answer } }]
sweep:
  abort:
    - { name: answered, steps: [], meanwhile: [] }
    # An abort that failed may have worked all the same.
    - { name: answer-lost, steps: $lose, meanwhile: [] }
    - { name: answer-lost-and-hit-seen-late, steps: $lose, meanwhile: [{ wait: 400ms }] }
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
  - ${abort.steps}
  - tell: { to: opencode, emit: [{ step-finish: msg_M }] }
  - expect: { event: { opencode.abort: { session: $thread } } }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B } }] }
  - ${abort.meanwhile}
  - tell:
      to: opencode
      emit:
        - { error: MessageAbortedError }
        - idle
        - { assistant: { id: msg_N, parent: msg_B, error: MessageAbortedError } }
        - idle
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B_again, parts: [{ synthetic: true }] } } } }
  - tell:
      to: opencode
      emit:
        - busy
        - { assistant: { id: msg_O, parent: msg_B_again } }
        - { text: { message: msg_O, text: The answer to B } }
        - idle
  - expect: { event: { notice: { method: turn/text, params: { text: The answer to B } } } }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { opencode.prompt: { body: { messageID: msg_B } } }, count: 1 }
  - expect: { events: { frame: { json: { method: item/started, params: { item: { clientId: B } } } } }, count: 1 }
