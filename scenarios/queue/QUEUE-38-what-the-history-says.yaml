# After a gap the history is all that there is to tell the answer from a summary, and a recovery from a failure.
format: 1
id: QUEUE-38
summary: A turn that ends in a gap gets the text and the outcome that its events would have given it.
after: QUEUE-30
vars:
  overflow: [{ error: ContextOverflowError }, busy]
  asks-for-summary: { type: message.updated, properties: { info: { id: msg_C, sessionID: $thread, role: user, time: { created: 1 } } } }
  compaction: { type: message.part.updated, properties: { part: { id: prt_C, sessionID: $thread, messageID: msg_C, type: compaction } } }
  plain-text: { type: message.part.updated, properties: { part: { id: prt_C, sessionID: $thread, messageID: msg_C, type: text, text: Hello } } }
  summary:
    type: message.updated
    properties: { info: { id: msg_S, sessionID: $thread, role: assistant, parentID: msg_C, summary: true, finish: stop, time: { created: 1, completed: 1 } } }
  summary-text: { text: { message: msg_S, text: The user asked about a bridge. } }
  goes-on: { type: message.updated, properties: { info: { id: msg_D, sessionID: $thread, role: user, time: { created: 1 } } } }
  safe: { text: { message: msg_N, text: It is safe. } }
sweep:
  case:
    - name: compacted
      seen: $overflow
      missed: [$asks-for-summary, $compaction, $summary, $summary-text, $goes-on, { assistant: { id: msg_N, parent: msg_D, finish: stop } }, $safe]
      status: completed
      texts: [It is safe.]
    - name: compacted-and-last-word-missed
      seen: [{ error: ContextOverflowError }, busy, $asks-for-summary, $compaction, $summary, $goes-on, { assistant: { id: msg_N, parent: msg_D } }, { error: APIError }, busy]
      missed: [{ assistant: { id: msg_N, parent: msg_D, finish: stop } }]
      status: completed
      texts: []
    - name: somebody-elses-message
      seen: []
      missed: [$asks-for-summary, $plain-text, { assistant: { id: msg_N, parent: msg_C, finish: stop } }, $safe]
      status: completed
      texts: []
    - name: error-left-no-trace
      seen: [{ error: APIError }, busy]
      missed: [{ assistant: { id: msg_M, parent: msg_A, finish: stop } }]
      status: failed
      texts: []
    - name: answered-after-the-error
      seen: [{ error: APIError }, busy]
      missed: [{ assistant: { id: msg_N, parent: msg_A, finish: stop } }, $safe]
      status: completed
      texts: [It is safe.]
    - name: only-a-step-after-the-error
      seen: [{ error: APIError }, busy]
      missed: [{ assistant: { id: msg_N, parent: msg_A, finish: tool-calls } }]
      status: failed
      texts: []
steps:
  - tell: { to: opencode, emit: $case.seen }
  - wait: 100ms
  - tell: { to: opencode, stream: cut, emit: { $join: [$case.missed, [idle]] } }
  - expect: { event: { notice: { method: turn/ended } }, is: { params: { status: $case.status } }, within: 1s }
  - expect: { events: { notice: { method: turn/text } }, take: /params/text, is: $case.texts }
