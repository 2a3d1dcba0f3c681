# What the host checks' words mean for `codex app-server`.
format: 1
stand-in: codex
prompt: { method: turn/start }
requests: { is: { id: $any, method: $any }, id: /id }
answers: { is: { id: $any, method: $absent }, id: /id }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  ask: the host turns approvals off
# A host may run a second thread beside the prompt's, say for a title. Faults are for the first.
setup:
  - { on: { host: { method: turn/start, params: { threadId: { $save: thread } } } }, times: 1, do: [] }
words:
  outlives-a-turn: true
  pipes: true
  prompt: { host: { method: turn/start } }
  accepted: { reply-to: { method: turn/start } }
  cancel: { method: turn/interrupt }
  cancel-refusal: { id: { $at: /id }, error: { code: -32600, message: no active turn to interrupt } }
  late-turn-id: { reply-to: { method: turn/start } }
  handshake: { host: { method: initialize } }
  handshake-reply: { reply-to: { method: initialize } }
  ready: { reply-to: { method: thread/start } }
  text: &text { provider: { method: item/agentMessage/delta, params: &ours { threadId: { $saved: thread } } } }
  delta: *text
  before-end: { provider: { method: thread/status/changed, params: { <<: *ours, status: { type: idle } } } }
  end: { provider: { method: turn/completed, params: *ours } }
  end-lookalike: '{"method":"turn/completed","params":{"turn":{"status":"completed"}}}'
  refusal: { id: { $at: /id }, error: { code: -32603, message: internal error } }
  handshake-refusal: { id: { $at: /id }, error: { code: -32603, message: internal error } }
  stray-reply: { id: 987654, result: {} }
  early-notice: { method: configWarning, params: { summary: An unknown setting was ignored., details: null } }
  new-message: { method: turn/rateLimitEvent, params: { threadId: { $at: /params/threadId }, status: allowed } }
  new-kind:
    method: item/completed
    params:
      threadId: { $at: /params/threadId }
      turnId: { $at: /params/turnId }
      item: { type: rateLimitNotice, id: item-new }
  new-field: { set: { /params/confidence: 1 } }
  new-request: { id: 9001, method: sessim/ping, params: {} }
  new-request-answer: { host: { id: 9001, method: $absent } }
  retrying:
    method: error
    params:
      threadId: { $at: /params/threadId }
      turnId: { $at: /params/turnId }
      willRetry: true
      error: { message: Reconnecting... 1/5, codexErrorInfo: null, additionalDetails: null }
  foreign:
    - to-host:
        method: item/agentMessage/delta
        params: { threadId: another-thread, turnId: another-turn, itemId: x, delta: Meant for someone else. }
    - to-host:
        method: turn/completed
        params: { threadId: another-thread, turn: { id: another-turn, items: [], status: completed, error: null } }
  asking: {}
  after-asking: reply
  ask: { provider: { method: item/commandExecution/requestApproval, params: *ours, id: { $save: asked } } }
  answer: { answer-to: { method: item/commandExecution/requestApproval, params: *ours } }
  id: /id
  answer-id: /id
  typed-ids: true
  text-id: 0b9f6c1e-7a54-4d0e-9c61-5f3d2a8e4b17
  ask-as-child: { set: { /params/threadId: a-subagent } }
