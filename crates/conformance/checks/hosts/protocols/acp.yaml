# What the host checks' words mean in the Agent Client Protocol, version 1.
format: 1
stand-in: acp-agent
sessions-in: .acp-agent
requests: { is: { id: $any, method: $any }, id: /id }
answers: { is: { id: $any, method: $absent }, id: /id }
turn-ends: { result: { stopReason: $any } }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  offers-files: the host does not offer to read files
  terminal-made: the host ran no command in a terminal
setup:
  - { on: { host: { method: session/prompt, params: { sessionId: { $save: session } } } }, times: 1 }
  - on:
      answer-to: &asked { method: session/request_permission, params: { options: { $first: { optionId: allow } } } }
      host:
        error: $absent
        result: { $not: { outcome: { $or: [{ outcome: cancelled }, { outcome: selected, optionId: { $or: [allow, reject] } }] } } }
    wrong: the host answered a permission request with neither `cancelled` nor an option that was offered
  - { on: { answer-to: *asked, host: { result: { outcome: { outcome: cancelled } } } }, outcome: any }
  - { on: { host: { method: session/cancel, id: $any } }, wrong: "the host sent `session/cancel` with an id, as a request" }
words:
  # ACP only advises to ignore an unknown notification, and allows only UTF-8 on stderr.
  level-for-new-messages: should
  odd-stderr: "\e[31m\0\u00e9\n"
  level-for-subagents: should
  outlives-a-turn: true
  pipes: true
  listens: true
  hasty: {}
  asking: {}

  # Places.
  handshake: { host: { method: initialize } }
  handshake-reply: { reply-to: { method: initialize } }
  offers-files: { host: { method: initialize, params: { clientCapabilities: { fs: { readTextFile: true } } } } }
  open-session: { host: { method: session/new } }
  ready: { reply-to: { method: session/new } }
  resume: { host: { method: { $or: [session/load, session/resume] } } }
  prompt: { host: { method: session/prompt } }
  open-prompt: { host: { method: session/prompt, id: { $save: prompt } } }
  opening:
    provider:
      method: session/update
      params: { sessionId: &session { $saved: session }, update: { sessionUpdate: { $or: [agent_message_chunk, agent_thought_chunk, tool_call] } } }
  text: &text { provider: { method: session/update, params: { sessionId: *session, update: { sessionUpdate: agent_message_chunk } } } }
  delta: *text
  before-end: *text
  end: &end { reply-to: { method: session/prompt } }
  closing: *end

  # Replies and notices.
  end-lookalike: '{"jsonrpc":"2.0","id":2,"result":{"stopReason":"end_turn"}}'
  refusal: &refusal { jsonrpc: "2.0", id: { $at: /id }, error: { code: -32603, message: Internal error } }
  handshake-refusal: *refusal
  stray-reply: { jsonrpc: "2.0", id: 987654, result: {} }
  early-notice: { jsonrpc: "2.0", method: _sessim/starting, params: {} }
  early-update:
    <<: &update { jsonrpc: "2.0", method: session/update }
    params: { sessionId: { $at: /result/sessionId }, update: { sessionUpdate: available_commands_update, availableCommands: [] } }
  new-message: { jsonrpc: "2.0", method: _sessim/rate_limit_event, params: { status: allowed } }
  new-kind: { <<: *update, params: { sessionId: *session, update: { sessionUpdate: rate_limit_update } } }
  new-field: { set: { /params/update/confidence: 1 } }
  replays: { message_ids: false }

  # Asides.
  foreign:
    to-host:
      <<: *update
      params: { sessionId: another-session, update: { sessionUpdate: agent_message_chunk, content: { type: text, text: "${foreign-text}" } } }
  tool-output:
    - &call
      to-host:
        <<: *update
        params: { sessionId: *session, update: { sessionUpdate: tool_call, toolCallId: "call-${serial}", title: Read notes, kind: read, status: in_progress } }
    - to-host:
        <<: *update
        params:
          sessionId: *session
          update: &result
            sessionUpdate: tool_call_update
            toolCallId: "call-${serial}"
            status: completed
            content: [{ type: content, content: &aside { type: text, text: "${aside}" } }]
  failed-tool:
    - *call
    - to-host: { <<: *update, params: { sessionId: *session, update: { <<: *result, status: failed, rawOutput: { error: No such file } } } }
  edit:
    - *call
    - to-host:
        <<: *update
        params: { sessionId: *session, update: { <<: *result, content: [{ type: diff, path: /notes.txt, oldText: null, newText: "${aside}" }] } }
  plan:
    to-host:
      <<: *update
      params: { sessionId: *session, update: { sessionUpdate: plan, entries: [{ content: "${aside}", priority: high, status: completed }] } }
  user-echo:
    to-host: { <<: *update, params: { sessionId: *session, update: { sessionUpdate: user_message_chunk, content: *aside } } }
  limits:
    to-host: { <<: *update, params: { sessionId: *session, update: { sessionUpdate: usage_update, used: 199000, size: 200000 } } }
  metadata:
    - to-host: { <<: *update, params: { sessionId: *session, update: { sessionUpdate: session_info_update, title: "${aside}" } } }
    - to-host:
        <<: *update
        params:
          sessionId: *session
          update: { sessionUpdate: available_commands_update, availableCommands: [{ name: review, description: "${aside}" }] }
  not-text:
    - to-host:
        <<: *update
        params: { sessionId: *session, update: { sessionUpdate: agent_message_chunk, content: { type: image, mimeType: image/png, data: AAAA } } }
    - to-host:
        <<: *update
        params:
          sessionId: *session
          update: { sessionUpdate: agent_message_chunk, content: { type: resource_link, name: notes, uri: "file:///notes.txt" } }
  empty-piece: { to-host: { <<: *update, params: { sessionId: *session, update: { sessionUpdate: agent_message_chunk, content: { type: text, text: "" } } } } }

  # Endings.
  cancel: { method: session/cancel }
  interrupted: { set: { /result/stopReason: cancelled } }
  at-the-limit: []
  refused: []
  out-of-steps: { set: { /result/stopReason: max_turn_requests } }
  failing-exit: []

  # Requests.
  ask: { provider: { method: session/request_permission, id: { $save: asked } } }
  permission-answer: { answer-to: { method: session/request_permission } }
  id: /id
  answer-id: /id
  typed-ids: true
  text-id: 0b9f6c1e-7a54-4d0e-9c61-5f3d2a8e4b17
  ask-as-child: { set: { /params/sessionId: a-subagent } }
  new-request: { jsonrpc: "2.0", id: "${serial}", method: _sessim/ping, params: {} }
  new-request-answer: { host: { id: "${serial}", method: $absent } }
  reordered-ask:
    jsonrpc: "2.0"
    id: "${serial}"
    method: session/request_permission
    params:
      sessionId: *session
      toolCall: { $at: /params/toolCall }
      options: [{ optionId: opt-1, name: Reject, kind: reject_once }, { optionId: opt-2, name: Allow, kind: allow_once }]
  read-missing-file: { jsonrpc: "2.0", id: "${serial}", method: fs/read_text_file, params: { sessionId: *session, path: /nonexistent/notes.txt } }
  terminal-made: { answer-to: { method: terminal/create }, host: { result: { terminalId: $any } } }
