# What the host checks' words mean for Claude Code's stream-json.
format: 1
stand-in: claude
prompt: { $or: [{ type: user }, { $type: string }] }
requests: { is: { type: control_request }, id: /request_id }
answers: { is: { type: control_response }, id: /response/request_id }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  ask: the host takes no permission requests
  delta: the host asks for no partial messages
  prompt: the host does not use `--input-format stream-json`
  handshake: &silent the host sends no `initialize` request
  handshake-reply: *silent
  ready: *silent
words:
  outlives-a-turn: true
  pipes: true
  prompt: { host: { type: user } }
  cancel: { request: { subtype: interrupt } }
  handshake: { host: { request: { subtype: initialize } } }
  handshake-reply: &ready { reply-to: { request: { subtype: initialize } } }
  ready: *ready
  text: { provider: { type: assistant } }
  delta: { provider: { type: stream_event, event: { type: content_block_delta } } }
  before-end: { provider: { type: stream_event, event: { type: message_stop } } }
  end: { provider: { type: result } }
  end-lookalike: '{"type":"result","subtype":"success","is_error":false}'
  handshake-refusal:
    type: control_response
    response: { subtype: error, request_id: { $at: /request_id }, error: Initialization failed }
  stray-reply: { type: control_response, response: { subtype: success, request_id: nobody-asked, response: {} } }
  early-notice: { type: system, subtype: background_tasks_changed, tasks: [], session_id: "", uuid: early }
  new-message: { type: quota_forecast_event, status: allowed, session_id: { $at: /session_id }, uuid: new }
  new-kind: { type: system, subtype: quota_forecast, session_id: { $at: /session_id }, uuid: new }
  new-field: { set: { /confidence: 1 } }
  new-request: { type: control_request, request_id: ping-1, request: { subtype: sessim_ping } }
  new-request-answer: { host: { response: { request_id: ping-1 } } }
  retrying:
    type: system
    subtype: api_retry
    attempt: 1
    max_retries: 10
    retry_delay_ms: 500
    error_status: 529
    error: server_error
    session_id: { $at: /session_id }
    uuid: retry
  asking: {}
  after-asking: reply
  ask: { provider: { request: { subtype: can_use_tool }, request_id: { $save: asked } } }
  answer: { answer-to: { request: { subtype: can_use_tool } } }
  id: /request_id
  answer-id: /response/request_id
  text-id: "1"
