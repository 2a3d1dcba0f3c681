# The deltas held only the start of a message. The rest was in the completed item, and nobody saw it.
format: 1
id: FIELD-31
summary: Each word of a message reaches the caller once, however much of it was streamed.
after: SESSION-12
vars:
  whole: { method: item/completed, params: { threadId: T, turnId: U, item: { type: agentMessage, id: m, text: It is not safe. } } }
sweep:
  streamed: ["", "It is ", It is not safe.]
steps:
  - send: { from: codex, json: { method: item/agentMessage/delta, params: { threadId: T, turnId: U, itemId: m, delta: $streamed } } }
  - send: { from: codex, json: $whole, times: 2 }
  - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect: { event: { notice: { method: turn/ended } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: It is not safe. } }
