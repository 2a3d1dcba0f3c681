# Codex mixes the items, echoes and requests of several turns and threads in one stream.
format: 1
id: SESSION-27
summary: A text, an echo or the end of a turn touches only what belongs to it.
after: SESSION-12
vars:
  ends: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U } } } }
  ended: { event: { notice: { method: turn/ended, params: { turn: U } } } }
  texts: { notice: { method: turn/text } }
  lost: { notice: { method: prompt/undelivered } }
sweep:
  case:
    - name: texts
      steps:
        - send: { from: codex, json: { method: item/agentMessage/delta, params: { threadId: T, turnId: U, itemId: m, delta: Café } } }
        - send: { from: codex, json: { method: item/completed, params: { threadId: T, turnId: U, item: { type: reasoning, id: r, text: Hm. } } } }
        - send: { from: codex, json: { method: item/completed, params: { threadId: T, turnId: U, item: { type: agentMessage, id: m, text: Cafè noir } } } }
        # A turn that has had text lists its items under other ids.
        - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: U, items: [{ type: agentMessage, id: n, text: Cafè noir }] } } } }
        - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: V } } } }
        - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: V, items: [{ type: agentMessage, id: m, text: Thé }] } } } }
        - expect: { event: { notice: { method: turn/ended, params: { turn: V } } } }
        - expect: { events: $texts, take: /params/text, is: [Café, è noir, Thé] }
    - name: echoes
      steps:
        - answer: { from: codex, request: { method: turn/steer }, result: { turnId: U } }
        - prompt: { session: s, message: B, text: By its text }
        - prompt: { session: s, message: C, text: Never echoed }
        - prompt: { session: s, message: D, text: By its id }
        - prompt: { session: s, message: E, input: [] }
        - send: { from: codex, json: { method: item/started, params: { threadId: T, turnId: U, item: { type: userMessage, content: [{ text: By its text }] } } } }
        - send: { from: codex, json: { method: item/completed, params: { threadId: T, turnId: U, item: { type: userMessage, clientId: D } } } }
        - send: $ends
        - expect: $ended
        - wait: 100ms
        - session-status: { session: s }
          ok: { prompts: [{ status: started }, { status: steered }, { status: unknown }, { status: steered }, { status: steered }] }
        - restart: runtime
        - session-status: { session: s }
        - expect: { events: $lost, take: /params/message, is: [C] }
    # Only a prompt that was to start a turn ties that turn to the one that echoes it.
    - name: steer-echoed-in-another-turn
      steps:
        - answer: { from: codex, request: { method: turn/steer }, result: { turnId: U } }
        - prompt: { session: s, message: B, text: For lorries? }
        - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: V } } } }
        - send: { from: codex, json: { method: item/started, params: { threadId: T, turnId: V, item: { type: userMessage, clientId: B } } } }
        - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: V } } } }
        - expect: { event: { notice: { method: turn/ended, params: { turn: V } } } }
        - session-status: { session: s }
          ok: { active_turn: U }
    - name: another-turn-ends
      steps:
        - answer: { from: codex, request: { method: turn/steer }, result: { turnId: U } }
        - prompt: { session: s, message: B, text: For lorries? }
        - send: { from: codex, json: { method: item/started, params: { threadId: T, turnId: V, item: { type: userMessage, clientId: A } } } }
        - send: { from: codex, json: { method: turn/started, params: { threadId: T, turn: { id: V } } } }
        - send: { from: codex, json: { method: turn/completed, params: { threadId: T, turn: { id: V } } } }
        - expect: { event: { notice: { method: turn/ended, params: { turn: V } } } }
        - session-status: { session: s }
          ok: { active_turn: U }
        - never: $lost
    - name: requests
      steps:
        - send: { from: codex, json: { id: 1, method: item/tool/call, params: { turnId: U, tool: open } } }
        - send: { from: codex, json: { id: 2, method: item/tool/call, params: { turnId: aside, tool: aside } } }
        - send: { from: codex, json: { id: 3, method: item/tool/call, params: { turnId: U, tool: resolved } } }
        - send: { from: codex, json: { id: 4, method: item/tool/call, params: { turnId: U, tool: answered } } }
        - reply: { callback: provider/request, request: { params: { params: { tool: answered } } }, result: {} }
        - expect: { event: { frame: { stream: stdin, json: { id: 4, result: {} } } } }
        - send: { from: codex, json: { method: serverRequest/resolved, params: { threadId: T, requestId: 3 } } }
        - send: $ends
        - expect: { event: { frame: { stream: stdin, json: { id: 1, error: { message: the turn is over } } } } }
        - reply: { callback: provider/request, request: { params: { params: { tool: aside } } }, result: {} }
        - expect: { event: { frame: { stream: stdin, json: { id: 2, result: {} } } } }
        - expect: { events: { frame: { stream: stdin, json: { error: $any } } }, count: 1 }
steps:
  - ${case.steps}
  - stop-session: { session: s }
