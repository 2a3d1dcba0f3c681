# A newer provider added one informational message to a healthy turn. The host's parser raised an error, and the
# rest of the turn was lost.
format: 1
id: FIELD-28
summary: A message, item or field of a new kind costs the turn nothing.
sweep:
  new:
    - { name: message, json: { method: turn/rateLimitEvent, params: { threadId: T, status: allowed } } }
    - { name: item, json: { method: item/completed, params: { threadId: T, turnId: U, item: { type: quota, id: q } } } }
    - { name: bare, json: { method: rate_limit_event } }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - answer: { from: proxy, request: { method: turn/start }, result: { turn: { id: U } } }
  - open-session: { session: s }
  - prompt: { session: s, text: hello }
  - send: { from: proxy, json: "${new.json}" }
  - send:
      from: proxy
      json:
        method: item/completed
        params: { threadId: T, turnId: U, item: { type: agentMessage, id: i, text: done, confidence: 1 } }
  - send: { from: proxy, json: { method: turn/completed, params: { threadId: T, turn: { id: U, status: completed } } } }
  - expect:
      order:
        - notice: { method: turn/text, params: { turn: U, text: done } }
        - notice: { method: turn/ended, params: { turn: U, status: completed } }
  - expect: { process: proxy, is: { alive: true } }
