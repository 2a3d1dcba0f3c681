# What the host checks' words mean for `codex app-server`.
format: 1
stand-in: codex
sessions-in: .codex/sessions
requests: { is: { id: $any, method: $any }, id: /id }
answers: { is: { id: $any, method: $absent }, id: /id }
turn-ends: { method: turn/completed }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  ask: the host turns approvals off
# A host may run a second thread beside the prompt's, say for a title. Faults are for the first.
setup:
  - { on: { host: { method: turn/start, params: { threadId: { $save: thread } } } }, times: 1 }
  - { on: { provider: { method: turn/started, params: { threadId: &thread { $saved: thread }, turn: { id: { $save: turn } } } } }, times: 1 }
  - on:
      answer-to: &approval { method: { $or: [item/commandExecution/requestApproval, item/fileChange/requestApproval] } }
      host: { error: $absent, result: { $not: { decision: { $or: [accept, acceptForSession, decline, cancel, { $type: object }] } } } }
    wrong: the host answered an approval with a `decision` other than accept, acceptForSession, decline or cancel
  - { on: { answer-to: *approval, host: { result: { decision: cancel } } }, outcome: any }
  - on:
      answer-to: { method: item/tool/requestUserInput }
      host: { error: $absent, result: { $not: { answers: { $or: [{ $exact: {} }, { colour: { answers: { $type: array } } }] } } } }
    wrong: "the host answered a question with neither an error nor `{ answers: { ID: { answers: […] } } }`"
  - on:
      answer-to: { method: item/permissions/requestApproval }
      host: { error: $absent, result: { $not: { permissions: { $type: object } } } }
    wrong: the host answered a request for permissions with neither an error nor `permissions`
  - on:
      answer-to: { method: mcpServer/elicitation/request }
      host: { error: $absent, result: { $not: { action: { $or: [accept, decline, cancel] } } } }
    wrong: the host answered an elicitation with neither an error nor an `action`
words:
  level-for-new-messages: must
  odd-stderr: { $hex: fffe000a }
  level-for-subagents: must
  level-for-unstreamed: must
  outlives-a-turn: true
  pipes: true
  listens: true
  idles: true
  hasty: {}
  asking: { ask: true }

  # Places.
  handshake: { host: { method: initialize } }
  handshake-reply: { reply-to: { method: initialize } }
  open-session: { host: { method: thread/start } }
  ready: { reply-to: { method: thread/start } }
  resume: { host: { method: thread/resume } }
  prompt: { host: { method: turn/start } }
  accepted: &accepted { reply-to: { method: turn/start } }
  late-turn-id: *accepted
  begun: { provider: { method: thread/status/changed, params: { <<: &ours { threadId: *thread }, status: { type: active } } } }
  opening: { provider: { method: item/started, params: { <<: *ours, item: { type: { $not: userMessage } } } } }
  text: &text { provider: { method: item/agentMessage/delta, params: *ours } }
  delta: *text
  before-end: &idle { provider: { method: thread/status/changed, params: { <<: *ours, status: { type: idle } } } }
  closing: *idle
  end: { provider: { method: turn/completed, params: *ours } }
  cancel: { method: turn/interrupt }

  # Replies and notices.
  end-lookalike: '{"method":"turn/completed","params":{"turn":{"status":"completed"}}}'
  refusal: &refusal { id: { $at: /id }, error: { code: -32603, message: internal error } }
  handshake-refusal: *refusal
  cancel-refusal: { id: { $at: /id }, error: { code: -32600, message: no active turn to interrupt } }
  stray-reply: { id: 987654, result: {} }
  other-turn-id: { set: { /result/turn/id: a-turn-that-never-starts } }
  early-notice: { method: configWarning, params: { summary: An unknown setting was ignored., details: null } }
  early-update: { method: mcpServer/startupStatus/updated, params: { threadId: { $at: /result/thread/id }, name: notes, status: starting } }
  new-message: { method: turn/rateLimitEvent, params: { <<: *ours, status: allowed } }
  new-kind:
    method: item/completed
    params: { <<: &now { threadId: *thread, turnId: { $saved: turn } }, completedAtMs: 1, item: { type: rateLimitNotice, id: item-new } }
  new-field: { set: { /params/confidence: 1 } }
  retrying:
    method: error
    params:
      <<: *now
      willRetry: true
      error: { message: Reconnecting... 1/5, codexErrorInfo: { responseStreamDisconnected: { httpStatusCode: null } }, additionalDetails: null }

  # Asides.
  foreign:
    - to-host:
        method: item/agentMessage/delta
        params: { threadId: another-thread, turnId: another-turn, itemId: x, delta: "${foreign-text}" }
    - to-host:
        method: item/completed
        params: { threadId: another-thread, turnId: another-turn, completedAtMs: 1, item: { type: agentMessage, id: x, text: "${foreign-text}" } }
    - to-host:
        method: turn/completed
        params: { threadId: another-thread, turn: { id: another-turn, items: [], status: completed, error: null } }
  raw-reasoning:
    - to-host: { method: item/started, params: { <<: &started { <<: *now, startedAtMs: 1 }, item: &thought { type: reasoning, id: &id "item-${serial}", summary: [], content: [] } } }
    - to-host: { method: item/reasoning/textDelta, params: { <<: *now, itemId: *id, contentIndex: 0, delta: "${aside}" } }
    - to-host: { method: item/completed, params: { <<: &done { <<: *now, completedAtMs: 1 }, item: { <<: *thought, content: ["${aside}"] } } }
  tool-output:
    - &running
      to-host:
        method: item/started
        params: { <<: *started, item: &command { type: commandExecution, id: *id, command: cat notes, cwd: /, commandActions: [], status: inProgress } }
    - to-host: { method: item/commandExecution/outputDelta, params: { <<: *now, itemId: *id, delta: "${aside}" } }
    - to-host: { method: item/completed, params: { <<: *done, item: { <<: *command, status: completed, exitCode: 0, aggregatedOutput: "${aside}" } } }
  failed-tool:
    - *running
    - to-host: { method: item/completed, params: { <<: *done, item: { <<: *command, status: failed, exitCode: 1, aggregatedOutput: "${aside}" } } }
    - to-host:
        method: item/started
        params: { <<: *started, item: &mcp { type: mcpToolCall, id: "mcp-${serial}", server: notes, tool: read, arguments: {}, status: inProgress } }
    - to-host: { method: item/completed, params: { <<: *done, item: { <<: *mcp, status: failed, error: { message: No such file } } } }
  edit:
    - &editing
      to-host:
        method: item/started
        params: { <<: *started, item: &edit { type: fileChange, id: *id, status: inProgress, changes: [{ path: /notes.txt, kind: { type: add }, diff: "${aside}" }] } }
    - to-host: { method: item/completed, params: { <<: *done, item: { <<: *edit, status: completed } } }
    - to-host: { method: turn/diff/updated, params: { <<: *now, diff: "${aside}" } }
  plan:
    to-host: { method: turn/plan/updated, params: { <<: *now, explanation: null, plan: [{ step: "${aside}", status: completed }] } }
  subagent:
    - &spawning
      to-host:
        method: item/started
        params:
          <<: *started
          item: &spawn { type: collabAgentToolCall, id: *id, tool: spawnAgent, status: inProgress, senderThreadId: *thread, receiverThreadIds: [], agentsStates: {} }
    - &spawned
      to-host: { method: item/completed, params: { <<: *done, item: { <<: *spawn, status: completed, receiverThreadIds: [&child "child-${serial}"] } } }
    - &childs-turn { to-host: { method: turn/started, params: { threadId: *child, turn: &its { id: "turn-${serial}", items: [], status: inProgress, error: null } } } }
    - to-host:
        method: item/started
        params: { <<: &childs { threadId: *child, turnId: "turn-${serial}" }, startedAtMs: 1, item: &says { type: agentMessage, id: "msg-${serial}", text: "", phase: final_answer } }
    - to-host: { method: item/agentMessage/delta, params: { <<: *childs, itemId: "msg-${serial}", delta: "${aside}" } }
    - to-host: { method: item/completed, params: { <<: *childs, completedAtMs: 1, item: { <<: *says, text: "${aside}" } } }
    - to-host: { method: thread/status/changed, params: { threadId: *child, status: { type: idle } } }
    - to-host: { method: turn/completed, params: { threadId: *child, turn: { <<: *its, status: completed } } }
  failed-subagent:
    - *spawning
    - *spawned
    - *childs-turn
    - to-host: { method: error, params: { <<: *childs, willRetry: false, error: &failure { message: The model is overloaded., codexErrorInfo: serverOverloaded } } }
    - to-host: { method: turn/completed, params: { threadId: *child, turn: { <<: *its, status: failed, error: *failure } } }
  warning:
    - to-host: { method: warning, params: { <<: *ours, message: "${aside}" } }
    - to-host: { method: mcpServer/startupStatus/updated, params: { <<: *ours, name: notes, status: failed, error: "${aside}" } }
  limits:
    to-host: { method: account/rateLimits/updated, params: { rateLimits: { primary: { usedPercent: 99, windowDurationMins: 300, resetsAt: 1 }, secondary: null } } }
  compaction:
    - to-host: { method: item/started, params: { <<: *started, item: &compaction { type: contextCompaction, id: *id } } }
    - to-host: { method: item/completed, params: { <<: *done, item: *compaction } }
    - to-host: { method: thread/compacted, params: *now }
  before-compaction: { provider: { method: item/started, params: *ours } }
  metadata: { to-host: { method: thread/name/updated, params: { <<: *ours, threadName: "${aside}" } } }
  not-text:
    - to-host: { method: item/started, params: { <<: *started, item: &search { type: webSearch, id: *id, query: kettles } } }
    - to-host: { method: item/completed, params: { <<: *done, item: *search } }
  commentary:
    - to-host: { method: item/started, params: { <<: *started, item: &remark { type: agentMessage, id: *id, text: "", phase: commentary } } }
    - to-host: { method: item/agentMessage/delta, params: { <<: *now, itemId: *id, delta: "I will check. " } }
    - to-host: { method: item/completed, params: { <<: *done, item: { <<: *remark, text: "I will check. " } } }
  early-idle: { to-host: { method: thread/status/changed, params: { <<: *ours, status: { type: idle } } } }
  earlier-end: { to-host: { method: turn/completed, params: { <<: *ours, turn: { <<: *its, status: completed } } } }
  empty-piece: { to-host: { method: item/agentMessage/delta, params: { <<: *now, itemId: { $at: /params/itemId }, delta: "" } } }
  bare-end: { set: { /params/turn/items: [], /params/turn/itemsView: notLoaded } }

  # Endings.
  interrupted: { set: { /params/turn/status: interrupted } }
  at-the-limit:
    set: { /params/turn/status: failed, /params/turn/error: { message: "Incomplete response returned, reason: max_output_tokens", codexErrorInfo: other } }
  failing-exit: []

  # Requests.
  ask: { provider: { method: item/commandExecution/requestApproval, params: *ours, id: { $save: asked } } }
  permission-answer: { answer-to: { method: item/commandExecution/requestApproval, params: *ours } }
  id: /id
  answer-id: /id
  typed-ids: true
  text-id: 0b9f6c1e-7a54-4d0e-9c61-5f3d2a8e4b17
  ask-as-child: { set: { /params/threadId: a-subagent } }
  new-request: { id: "${serial}", method: sessim/ping, params: {} }
  new-request-answer: &answered { host: { id: "${serial}", method: $absent } }
  # An item starts before anything is asked about it.
  start-an-edit: *editing
  end-an-edit: &unedited { to-host: { method: item/completed, params: { <<: *done, item: { <<: *edit, status: failed } } } }
  ask-to-edit: &to-edit { id: "${serial}", method: item/fileChange/requestApproval, params: { <<: *started, itemId: *id } }
  ask-for-more:
    id: "${serial}"
    method: item/permissions/requestApproval
    params: { <<: *started, itemId: *id, cwd: /, permissions: { network: { enabled: true } } }
  elicitation:
    id: "${serial}"
    method: mcpServer/elicitation/request
    params: { <<: *now, serverName: notes, mode: form, message: Go on?, requestedSchema: { type: object, properties: {} } }
  question-for-user:
    id: "${serial}"
    method: item/tool/requestUserInput
    params:
      <<: *now
      itemId: *id
      isBlocking: true
      questions: [{ id: colour, header: Colour, question: Which colour?, options: [{ label: Red, description: The red one }] }]
  question-answer: *answered
  swallow: drop
  # Only OpenCode has these.
  open-questions: &never { host: { method: sessim/never } }
  list-the-question: []
  blocking-reply: *never
  ask-and-withdraw:
    - *editing
    - to-host: *to-edit
    - to-host: { method: serverRequest/resolved, params: { <<: *ours, requestId: "${serial}" } }
    - *unedited
  late-answer: *answered
  refuse-late-answer: drop
