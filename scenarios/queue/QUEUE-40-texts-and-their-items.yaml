# A caller that is not the runtime shows the items themselves, so each must begin once, end once and say if it is cut.
format: 1
id: QUEUE-40
summary: A text is one item, whole up to an eighth of the frame limit, and holds only deltas that can be placed.
after: QUEUE-30
given:
  settings: { sessions: { frame_limit: 4KiB } }
vars:
  fits: { $repeat: x, size: 512 }
  items: { frame: { json: { params: { item: { type: agentMessage } } } } }
  begun: { type: message.part.updated, properties: { part: { id: prt_1, sessionID: $thread, messageID: msg_M, type: text, text: "" } } }
  one: { type: message.part.delta, properties: { messageID: msg_M, partID: prt_1, field: text, delta: "one " } }
  two: { type: message.part.delta, properties: { messageID: msg_M, partID: prt_1, field: text, delta: "two " } }
  six: { type: message.part.delta, properties: { messageID: msg_M, partID: prt_1, field: text, delta: six } }
  whole:
    type: message.part.updated
    properties: { part: { id: prt_1, sessionID: $thread, messageID: msg_M, type: text, text: one two six, time: { start: 1, end: 2 } } }
sweep:
  case:
    - name: at-the-limit
      steps: [{ tell: { to: opencode, emit: [{ text: { message: msg_M, text: $fits } }] } }]
      item: { text: $fits, truncated: $absent }
      texts: [$fits]
    - name: one-byte-more
      steps: [{ tell: { to: opencode, emit: [{ text: { message: msg_M, text: "${fits}y" } }] } }]
      item: { truncated: true }
      texts: [$fits, y]
    - name: another-field
      steps:
        - tell:
            to: opencode
            emit: [$begun, $one, { type: message.part.delta, properties: { messageID: msg_M, partID: prt_1, field: title, delta: Counting } }, $two, $whole]
      item: { text: one two six }
      texts: ["one ", "two ", six]
    # The history cannot be relied on to list the part, so the gap alone must stop the deltas.
    - name: delta-lost-in-a-gap
      steps:
        - tell: { to: opencode, emit: [$begun, $one] }
        - expect: { event: { notice: { method: turn/text } } }
        - tell: { to: opencode, stream: cut, emit: [$two, { type: message.part.removed, properties: { messageID: msg_M, partID: prt_1 } }] }
        - wait: 1s
        - tell: { to: opencode, emit: [$six, $whole] }
      item: { text: one two six }
      texts: ["one ", two six]
steps:
  - ${case.steps}
  - expect: { event: { frame: { json: { method: item/completed, params: { item: { type: agentMessage } } } } }, is: { json: { params: { item: $case.item } } } }
  - tell: { to: opencode, emit: [idle] }
  - expect: { event: { notice: { method: turn/ended } } }
  - expect: { events: $items, take: /json/method, is: [item/started, item/completed] }
  - expect: { events: { notice: { method: turn/text } }, take: /params/text, is: $case.texts }
