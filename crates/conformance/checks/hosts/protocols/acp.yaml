# What the host checks' words mean in the Agent Client Protocol, version 1.
format: 1
stand-in: acp-agent
prompt: { method: session/prompt }
requests: { is: { id: $any, method: $any }, id: /id }
answers: { is: { id: $any, method: $absent }, id: /id }
words:
  outlives-a-turn: true
  pipes: true
  prompt: { host: { method: session/prompt } }
  cancel: { method: session/cancel }
  handshake: { host: { method: initialize } }
  handshake-reply: { reply-to: { method: initialize } }
  ready: { reply-to: { method: session/new } }
  text: &text { provider: { method: session/update, params: { update: { sessionUpdate: agent_message_chunk } } } }
  delta: *text
  before-end: *text
  end: { reply-to: { method: session/prompt } }
  end-lookalike: '{"jsonrpc":"2.0","id":2,"result":{"stopReason":"end_turn"}}'
  refusal: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32603, message: Internal error } }
  handshake-refusal: { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32603, message: Internal error } }
  stray-reply: { jsonrpc: "2.0", id: 987654, result: {} }
  early-notice: { jsonrpc: "2.0", method: _sessim/starting, params: {} }
  new-message: { jsonrpc: "2.0", method: _sessim/rate_limit_event, params: { status: allowed } }
  new-kind:
    jsonrpc: "2.0"
    method: session/update
    params: { sessionId: { $at: /params/sessionId }, update: { sessionUpdate: rate_limit_update } }
  new-field: { set: { /params/update/confidence: 1 } }
  new-request: { jsonrpc: "2.0", id: 9001, method: _sessim/ping, params: {} }
  new-request-answer: { host: { id: 9001, method: $absent } }
  foreign:
    to-host:
      jsonrpc: "2.0"
      method: session/update
      params:
        sessionId: another-session
        update: { sessionUpdate: agent_message_chunk, content: { type: text, text: Meant for someone else. } }
  asking: {}
  after-asking: reply
  ask: { provider: { method: session/request_permission, id: { $save: asked } } }
  answer: { answer-to: { method: session/request_permission } }
  id: /id
  answer-id: /id
  typed-ids: true
  text-id: 0b9f6c1e-7a54-4d0e-9c61-5f3d2a8e4b17
  open-prompt: { host: { method: session/prompt, id: { $save: prompt } } }
  ask-as-child: { set: { /params/sessionId: a-subagent } }
