# An abort that failed may have worked all the same, or not at all. Only the events after it can tell.
format: 1
id: QUEUE-29
summary: After its last abort fails, the proxy asks again for an answer that it hit, and waits no longer than it must.
sweep:
  abort:
    - name: hit
      then:
        - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B, error: MessageAbortedError } }, idle] }
        - expect: { event: { opencode.prompt: { body: { messageID: msg_B_again } } } }
    - name: missed
      then:
        - prompt: { session: s, message: C, text: Message C }
        - expect: { event: { opencode.prompt: { body: { messageID: msg_C } } }, since: aborted, at: 2s }
given:
  settings: { queue: { call_tries: 1, aborted_update_timeout: 2s }, proxy: { call_timeout: 1s } }
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_A } } } }
  - tell: { to: opencode, emit: [busy, { assistant: { id: msg_M, parent: msg_A } }] }
  - tell: { to: opencode, call: abort, do: hold-answer }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.abort: {} }, as: aborted }
  - tell: { to: opencode, emit: [{ assistant: { id: msg_N, parent: msg_B } }] }
  - ${abort.then}
  - tell: { to: opencode, emit: [deleted] }
