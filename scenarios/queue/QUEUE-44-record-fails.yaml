# The caller must not hear of a loss that the record does not know, nor lose its proxy over a write that did no harm.
format: 1
id: QUEUE-44
summary: While the queue's record cannot be written, new messages are refused and a loss is told only once it is recorded.
after: QUEUE-30
vars:
  full: { by: proxy, before: { rename: "*/queue/*" }, do: { error: ENOSPC }, times: always, as: full }
sweep:
  case:
    - name: new-message
      steps:
        - fault: $full
        - prompt: { session: s, message: C, text: Message C }
          ok: { status: queued }
        - never: { event: { exit: {}, by: proxy }, for: 1s }
        - release: full
    - name: given-up
      steps:
        - fault: $full
        - interrupt: { session: s }
        - expect: { event: { opencode.abort: {} } }
        - tell: { to: opencode, emit: [idle] }
        - expect: { event: { log: { message: the queue's record is out of date } }, as: failed }
        - wait: 1500ms
        - release: full
        - expect: { event: { notice: { method: prompt/undelivered, params: { message: B } } }, since: failed, at: 2s }
        - expect: { events: { log: { message: the queue's record is out of date } }, count: 1 }
        - expect: { file: "runtime/opencode/*/queue/${thread}.json", json: { record: [] } }
    - name: nothing-to-record
      steps:
        - moment: recorded
        - tell: { to: opencode, emit: [{ text: { message: msg_M, text: Well } }] }
        - prompt: { session: s, message: C, input: [] }
        - never: { event: { rename: {}, by: proxy }, since: recorded, for: 1s }
steps:
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } } }
  - ${case.steps}
  - stop-session: { session: s }
