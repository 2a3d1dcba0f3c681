# A message that OpenCode would choke on is refused while the caller can still be told.
format: 1
id: FRAME-24
summary: The proxy takes a message up to each of its limits, and says why it refuses one past them.
after: FRAME-23
given:
  settings: { queue: { pending_limit: 2 } }
vars:
  hello: [{ type: text, text: Hello }]
  longest: { $repeat: m, size: 128 }
steps:
  - moment: opened
  - send: { to: p, json: { id: 3, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: "" } } }
  - send: { to: p, json: { id: 4, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: "${longest}m" } } }
  - send: { to: p, json: { id: 5, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: "${longest}mm" } } }
  - send: { to: p, json: { id: 6, method: turn/start, params: { threadId: $thread, input: $hello, model: /large } } }
  - send: { to: p, json: { id: 7, method: turn/start, params: { threadId: $thread, input: $hello, model: fake/ } } }
  - send: { to: p, json: { id: 8, method: turn/start, params: { threadId: $thread, input: [{ type: file, mime: text/plain }] } } }
  - send: { to: p, json: { id: 9, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: $longest } } }
  - send: { to: p, json: { id: 10, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: $longest } } }
  - send: { to: p, json: { id: 11, method: turn/steer, params: { threadId: $thread, input: $hello, expectedTurnId: old } } }
  - send: { to: p, json: { id: 12, method: turn/start, params: { threadId: $thread, input: $hello, clientUserMessageId: a-1_é } } }
  - send: { to: p, json: { id: 13, method: turn/start, params: { threadId: $thread, input: $hello } } }
  - expect: { event: { frame: { stream: stdout, json: { id: 13 } } } }
  - expect:
      events: { frame: { stream: stdout, json: { id: $any } }, by: proxy }
      since: opened
      are:
        - json: { error: { message: a message id must have 1 to 128 bytes } }
        - json: { error: { message: a message id must have 1 to 128 bytes } }
        - json: { error: { message: a message id must have 1 to 128 bytes } }
        - json: { error: { message: { $ends: is not of the form provider/model } } }
        - json: { error: { message: { $ends: is not of the form provider/model } } }
        - json: { error: { message: input 0 needs the text field `url` } }
        - json: { result: { turn: { status: inProgress } } }
        - json: { error: { message: { $starts: this turn already has message } } }
        - json: { error: { message: { $starts: expected active turn id `old` } } }
        - json: { result: { turn: { status: inProgress } } }
        - json: { error: { message: the limit of 2 pending messages is reached } }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_a-1~5f~c3~a9 } } } }
  - close: p
