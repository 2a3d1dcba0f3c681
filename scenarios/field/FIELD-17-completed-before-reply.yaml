# The turn completed before the reply that named it was handled. The completion was lost and the session
# stayed busy.
format: 1
id: FIELD-17
summary: A turn that ends ahead of its reply, or in the same read, still delivers its text and its end.
vars:
  events: |
    {"method":"item/completed","params":{"threadId":"T","turnId":"U","item":{"type":"agentMessage","id":"i","text":"done"}}}
    {"method":"turn/completed","params":{"threadId":"T","turn":{"id":"U","status":"completed"}}}
sweep:
  case:
    - name: before
      steps:
        - send: { from: proxy, raw: "${events}" }
        - settle
        - send: { from: proxy, json: { id: "${id}", result: { turn: { id: U } } } }
    - name: same-read
      steps:
        - send: { from: proxy, raw: "{\"id\":${id},\"result\":{\"turn\":{\"id\":\"U\"}}}\n${events}" }
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - prompt: { as: p, session: s, text: hello }
  - expect: { event: { frame: { json: { method: turn/start, id: { $save: id } } } } }
  - ${case.steps}
  - expect: { result: p, ok: { turn: U } }
  - expect: { event: { notice: { method: turn/ended } } }
  - expect:
      events: { notice: {} }
      are:
        - { method: turn/started, params: { turn: U } }
        - { method: turn/text, params: { turn: U, text: done } }
        - { method: turn/ended, params: { turn: U, status: completed } }
  - session-status: { session: s }
    ok: { active_turn: null }
