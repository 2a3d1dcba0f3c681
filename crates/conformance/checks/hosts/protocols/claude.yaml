# What the host checks' words mean for Claude Code's stream-json.
format: 1
stand-in: claude
sessions-in: .claude/projects
requests: { is: { type: control_request }, id: /request_id }
answers: { is: { type: control_response }, id: /response/request_id }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  ask: the host takes no permission requests
  delta: &whole the host asks for no partial messages
  streaming: *whole
  prompt: the host does not use `--input-format stream-json`
  handshake: &silent the host sends no `initialize` request
  handshake-reply: *silent
  ready: *silent
  opening: &unstreamed the host does not use `--output-format stream-json`
  before-compaction: *unstreamed
  text: *unstreamed
  end: the host asks for plain text
setup:
  - on:
      answer-to: &asked { request: { subtype: can_use_tool, tool_name: Bash } }
      host:
        response:
          $not:
            $or:
              - subtype: error
              - { subtype: success, response: { behavior: deny, message: { $type: string } } }
              - { subtype: success, response: { behavior: allow, updatedInput: $absent } }
              - { subtype: success, response: { behavior: allow, updatedInput: { command: $any } } }
    wrong: the host answered a permission request with neither `allow` and the tool's input, nor `deny` and a message
  - { on: { answer-to: *asked, host: { response: { response: { interrupt: true } } } }, outcome: any }
words:
  level-for-new-messages: must
  odd-stderr: { $hex: fffe000a }
  level-for-subagents: must
  level-for-unstreamed: should
  outlives-a-turn: true
  pipes: true
  listens: true
  forks: true
  asking: { ask: true }
  retries: true

  # Places.
  handshake: { host: { request: { subtype: initialize } } }
  handshake-reply: &ready { reply-to: { request: { subtype: initialize } } }
  ready: *ready
  prompt: { host: { type: user } }
  opening: &opening { provider: { type: { $or: [stream_event, assistant] } } }
  before-compaction: *opening
  streaming: { provider: { type: stream_event } }
  text: { provider: { type: assistant, message: { content: { $contains: { type: text } } } } }
  delta: { provider: { type: stream_event, event: { type: content_block_delta, delta: { type: text_delta } } } }
  before-end: { provider: { type: stream_event, event: { type: message_stop } } }
  end: &end { provider: { type: result } }
  closing: *end

  # Replies and notices.
  end-lookalike: '{"type":"result","subtype":"success","is_error":false}'
  handshake-refusal:
    type: control_response
    response: { subtype: error, request_id: { $at: /request_id }, error: Initialization failed }
  stray-reply: { type: control_response, response: { subtype: success, request_id: nobody-asked, response: {} } }
  early-notice: { type: system, subtype: background_tasks_changed, tasks: [], session_id: "", uuid: early }
  new-message: { <<: &first { session_id: &session { $at: /session_id }, uuid: "a-${serial}" }, type: quota_forecast_event, status: allowed }
  new-kind: { <<: *first, type: system, subtype: quota_forecast }
  new-field: { set: { /confidence: 1 } }
  retrying: { <<: *first, type: system, subtype: api_retry, attempt: 1, max_retries: 10, retry_delay_ms: 500, error_status: 529, error: overloaded }

  # Asides.
  raw-reasoning:
    to-host:
      <<: &assistant { <<: *first, type: assistant, parent_tool_use_id: null }
      message:
        <<: &message { id: "msg_${serial}", type: message, role: assistant, model: claude-opus-5-6, stop_reason: null, usage: { input_tokens: 1, output_tokens: 1 } }
        content: [{ type: redacted_thinking, data: "${aside}" }]
  tool-output:
    - &call { to-host: { <<: *assistant, message: { <<: *message, content: [{ type: tool_use, id: &tool "toolu_${serial}", name: Read, input: { file_path: /notes.txt } }] } } }
    - &result
      to-host:
        <<: &user { type: user, session_id: *session, uuid: "b-${serial}", parent_tool_use_id: null }
        message: { role: user, content: [{ type: tool_result, tool_use_id: *tool, content: [&aside { type: text, text: "${aside}" }] }] }
  failed-tool:
    - *call
    - to-host: { <<: *user, message: { role: user, content: [{ type: tool_result, tool_use_id: *tool, is_error: true, content: "${aside}" }] } }
  user-echo: { to-host: { <<: *user, isSynthetic: true, message: { role: user, content: [*aside] } } }
  subagent:
    - &delegates
      to-host: { <<: *assistant, message: { <<: *message, content: [{ type: tool_use, id: *tool, name: Agent, input: { description: Look, prompt: Look around } }] } }
    - &childs-text
      to-host: { <<: *assistant, uuid: "c-${serial}", parent_tool_use_id: *tool, message: { <<: *message, id: "msg_${serial}0", stop_reason: end_turn, content: [*aside] } }
    - *result
  streaming-subagent:
    - *delegates
    - to-host: { <<: &childs { type: stream_event, session_id: *session, parent_tool_use_id: *tool }, uuid: "d-${serial}", event: { type: content_block_start, index: 0, content_block: { type: text, text: "" } } }
    - to-host: { <<: *childs, uuid: "e-${serial}", event: { type: content_block_delta, index: 0, delta: { type: text_delta, text: "${aside}" } } }
    - to-host: { <<: *childs, uuid: "f-${serial}", event: { type: content_block_stop, index: 0 } }
    - *result
  background-subagent: *childs-text
  failed-subagent:
    - to-host: { <<: *first, type: system, subtype: task_started, task_id: &task "task-${serial}", description: Look around }
    - to-host: { <<: *first, uuid: "b-${serial}", type: system, subtype: task_notification, task_id: *task, status: failed, output_file: /task.txt, summary: "${aside}" }
  warning:
    to-host:
      <<: *first
      type: system
      subtype: hook_response
      hook_id: "hook-${serial}"
      hook_name: lint
      hook_event: PostToolUse
      output: "${aside}"
      stdout: ""
      stderr: "${aside}"
      exit_code: 1
      outcome: error
  limits:
    to-host: { <<: *first, type: rate_limit_event, rate_limit_info: { status: allowed_warning, overageStatus: rejected, rateLimitType: five_hour, utilization: 0.9 } }
  compaction:
    - to-host: { <<: *first, uuid: "c-${serial}", type: system, subtype: status, status: compacting }
    - to-host: { <<: *first, type: system, subtype: compact_boundary, compact_metadata: { trigger: auto, pre_tokens: 190000 } }
    - to-host: { <<: *user, isSynthetic: true, message: { role: user, content: "${aside}" } }
  empty-piece: { to-host: { <<: *first, type: stream_event, parent_tool_use_id: null, event: { type: content_block_delta, index: { $at: /event/index }, delta: { type: text_delta, text: "" } } } }
  background-result:
    to-host:
      <<: *first
      type: result
      subtype: success
      is_error: false
      num_turns: 0
      result: ""
      origin: { kind: task-notification }
      duration_ms: 1
      duration_api_ms: 0
      total_cost_usd: 0
      usage: { input_tokens: 0, output_tokens: 0 }

  # Endings.
  cancel: { request: { subtype: interrupt } }
  interrupted:
    patch: { subtype: error_during_execution, is_error: true, terminal_reason: aborted_streaming, errors: ["[Request interrupted by user]"], result: null }
  at-the-limit: &failed { patch: { is_error: true, terminal_reason: api_error, result: "API Error: the response was not completed" } }
  refused: *failed
  stops-quietly: { patch: { stop_reason: max_tokens } }
  out-of-steps: { patch: { subtype: error_max_turns, is_error: true, terminal_reason: max_turns, errors: [Reached maximum number of turns], result: null } }
  out-of-money: { patch: { subtype: error_max_budget_usd, is_error: false, errors: [], result: null } }
  failing-exit: { exit: 1 }
  may-exit-0: true

  # Requests.
  ask: { provider: { request: { subtype: can_use_tool }, request_id: { $save: asked } } }
  permission-answer: { answer-to: { request: { subtype: can_use_tool } } }
  id: /request_id
  answer-id: /response/request_id
  text-id: "1"
  new-request: { type: control_request, request_id: &request "request-${serial}", request: { subtype: sessim_ping } }
  new-request-answer: &answered { host: { response: { request_id: *request } } }
  ask-and-withdraw:
    - *call
    - to-host: { type: control_request, request_id: *request, request: { subtype: can_use_tool, tool_name: Read, input: { file_path: /notes.txt }, tool_use_id: *tool } }
    - to-host: { type: control_cancel_request, request_id: *request }
    - *result
  late-answer: *answered
  refuse-late-answer: drop
