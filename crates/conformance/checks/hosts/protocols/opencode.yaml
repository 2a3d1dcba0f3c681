# What the host checks' words mean for `opencode serve`. A host may read its reply from the event
# stream or from the response to its prompt, so `end` covers both. The words are for `/event`, and
# src/host/envelope.rs rewords them for `/global/event`.
format: 1
stand-in: opencode
sessions-in: .local/share/opencode
requests:
  is: { event: { $or: [{ type: permission.asked }, { payload: { type: permission.asked } }] } }
  id: [/event/properties/id, /event/payload/properties/id]
answers: { is: &answer { method: POST, path: { $contains: /permission } }, id: /path }
turn-ends: { event: { $or: [{ type: session.idle }, { payload: { type: session.idle } }] } }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  serves: &runs the host does not use `opencode serve`
  handshake: *runs
  prompt: *runs
  prompt-reply: *runs
  accepted: the host does not use `prompt_async`
  listens: &deaf the host does not read the event stream
  event: *deaf
  opening: *deaf
  before-compaction: *deaf
  text: *deaf
  delta: *deaf
  ask: *deaf
  resent-part: *deaf
  end: the host polls for its reply
script:
  # So that only the checks about it depend on when the host subscribes.
  backlog: true
  # A host may count on its user's login.
  signed-in: true
setup:
  - on:
      provider:
        event: { type: message.updated, properties: { info: { role: assistant, sessionID: { $save: session }, id: { $save: message }, parentID: { $save: parent } } } }
    times: 1
  - on: { reply-to: *answer, provider: { status: 400 } }
    wrong: the host answered a permission request with something other than once, always or reject
  # A refusal ends the run with no reply.
  - { on: { host: { <<: *answer, body: { $or: [{ reply: reject }, { response: reject }] } } }, outcome: any }
  - on: { host: { method: POST, path: { $and: [{ $starts: /question/ }, { $ends: /reply }] }, body: { $not: { answers: { $each: { $type: array } } } } } }
    wrong: the host answered a question without `answers`, a list of lists
words:
  level-for-new-messages: must
  odd-stderr: { $hex: fffe000a }
  level-for-subagents: must
  level-for-unstreamed: should
  outlives-a-turn: true
  retries: true
  errs-without-idle: true
  hasty: { backlog: false }
  asking: { ask: true }

  # Places.
  serves: { host: { method: $any } }
  handshake: { host: { method: POST, path: /session } }
  subscription: { host: { method: GET, path: { $ends: /event } } }
  prompt: { host: &prompt { method: POST, path: { $or: [{ $ends: /prompt_async }, { $ends: /message }] } } }
  prompt-reply: { reply-to: *prompt }
  accepted: { reply-to: { path: { $ends: /prompt_async } } }
  blocking-reply: { reply-to: { method: POST, path: { $ends: /message } } }
  event: &event { provider: { event: $any } }
  listens: *event
  before-compaction: { provider: { event: { type: message.updated, properties: { info: { role: assistant } } } } }
  opening: { provider: { event: { type: message.part.updated, properties: { part: { type: step-start } } } } }
  text: &text { provider: { event: { type: message.part.delta } } }
  delta: *text
  closing: { provider: { event: { type: message.part.updated, properties: { part: { type: step-finish, reason: stop } } } } }
  before-end: { provider: { event: { properties: { status: { type: idle } } } } }
  end:
    provider:
      $or:
        - event: { type: message.part.updated, properties: { part: { type: step-finish } } }
        - body: { info: { role: assistant } }
  idle: { provider: { event: { $or: [{ type: session.idle }, { properties: { status: { type: idle } } }] } } }

  # Replies and notices.
  end-lookalike: 'data: {"type":"session.idle","properties":{}}'
  two-line-event: "data: {\"type\":\"server.heartbeat\",\ndata: \"properties\":{}}\n\n"
  refusal: &refusal { status: 500, body: { name: UnknownError, data: { message: Unexpected server error } } }
  handshake-refusal: *refusal
  error-page: { status: 502, body: <html><body>Bad Gateway</body></html> }
  new-message: { type: session.rate_limit, properties: &ours { sessionID: &session { $saved: session } } }
  new-kind:
    type: message.part.updated
    properties: { <<: *ours, part: { <<: &part { id: "prt_00${serial}", sessionID: *session, messageID: { $saved: message } }, type: rate-limit } }
  new-field: { set: { /event/properties/confidence: 1 } }
  retrying: { type: session.status, properties: { <<: *ours, status: { type: retry, attempt: 1, message: Provider is overloaded, next: 0 } } }

  # Asides.
  foreign:
    - to-host:
        type: message.updated
        properties:
          sessionID: ses_other
          info: &info
            id: msg_x
            sessionID: ses_other
            role: assistant
            parentID: msg_w
            time: { created: 1 }
            modelID: model
            providerID: fake
            mode: build
            agent: build
            path: { cwd: /, root: / }
            cost: 0
            tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
    - to-host:
        type: message.part.updated
        properties: { sessionID: ses_other, part: &theirs { id: prt_x, sessionID: ses_other, messageID: msg_x, type: text, text: "", time: { start: 1 } } }
    - to-host: { type: message.part.delta, properties: { sessionID: ses_other, messageID: msg_x, partID: prt_x, field: text, delta: "${foreign-text}" } }
    - to-host: { type: message.part.updated, properties: { sessionID: ses_other, part: { <<: *theirs, text: "${foreign-text}", time: &over { start: 1, end: 2 } } } }
    - to-host: { type: session.status, properties: { sessionID: ses_other, status: { type: idle } } }
    - to-host: { type: session.idle, properties: { sessionID: ses_other } }
  tool-output:
    to-host:
      type: message.part.updated
      properties:
        <<: *ours
        part: &tool
          <<: *part
          type: tool
          tool: read
          callID: "call_${serial}"
          state: { status: completed, input: {}, output: "${aside}", title: notes.txt, metadata: {}, time: *over }
  failed-tool:
    to-host:
      type: message.part.updated
      properties: { <<: *ours, part: { <<: *tool, state: { status: error, input: {}, error: "${aside}", time: *over } } }
  edit:
    - to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *part, type: patch, hash: abc, files: [/notes.txt] } } }
    - to-host: { type: session.diff, properties: { <<: *ours, diff: [{ file: notes.txt, patch: "${aside}", additions: 1, deletions: 0 }] } }
  plan: { to-host: { type: todo.updated, properties: { <<: *ours, todos: [{ content: "${aside}", status: completed, priority: high }] } } }
  user-echo:
    to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *part, messageID: { $saved: parent }, type: text, synthetic: true, text: "${aside}" } } }
  subagent:
    - &spawned
      to-host:
        type: session.created
        properties:
          <<: &childs { sessionID: &child "ses_00${serial}" }
          info: { id: *child, parentID: *session, slug: child, projectID: global, directory: /, title: Look around, version: "1", time: { created: 1, updated: 1 } }
    - to-host: { type: message.updated, properties: { <<: *childs, info: &its { <<: *info, id: &message "msg_00${serial}", sessionID: *child } } }
    - to-host: { type: message.part.updated, properties: { <<: *childs, part: &says { <<: *theirs, id: "prt_00${serial}", sessionID: *child, messageID: *message } } }
    - to-host: { type: message.part.delta, properties: { <<: *childs, messageID: *message, partID: "prt_00${serial}", field: text, delta: "${aside}" } }
    - to-host: { type: message.part.updated, properties: { <<: *childs, part: { <<: *says, text: "${aside}", time: *over } } }
    - to-host: { type: message.updated, properties: { <<: *childs, info: { <<: *its, finish: stop, time: &completed { created: 1, completed: 2 } } } }
    - to-host: { type: session.status, properties: { <<: *childs, status: { type: idle } } }
    - &childs-end { to-host: { type: session.idle, properties: *childs } }
  failed-subagent:
    - *spawned
    - to-host: { type: session.error, properties: { <<: *childs, error: { name: APIError, data: { message: The model is overloaded., isRetryable: false } } } }
    - *childs-end
  warning: { to-host: { type: tui.toast.show, properties: { message: "${aside}", variant: error } } }
  overflow: { to-host: { type: session.error, properties: { <<: *ours, error: { name: ContextOverflowError, data: { message: The prompt is too long. } } } } }
  compaction:
    - to-host:
        type: message.updated
        properties:
          <<: *ours
          info: { id: &request "msg_00${serial}0", sessionID: *session, role: user, time: { created: 1 }, agent: build, model: { providerID: fake, modelID: model } }
    - to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *part, id: "prt_00${serial}0", messageID: *request, type: compaction, auto: true } } }
    - to-host:
        type: message.updated
        properties: { <<: *ours, info: &summary { <<: *its, sessionID: *session, parentID: *request, summary: true, mode: compaction, agent: compaction } }
    - to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *says, sessionID: *session } } }
    - to-host: { type: message.part.delta, properties: { <<: *ours, messageID: *message, partID: "prt_00${serial}", field: text, delta: "${aside}" } }
    - to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *says, sessionID: *session, text: "${aside}", time: *over } } }
    - to-host: { type: message.updated, properties: { <<: *ours, info: { <<: *summary, finish: stop, time: *completed } } }
    - to-host: { type: session.compacted, properties: *ours }
  not-text:
    to-host: { type: message.part.updated, properties: { <<: *ours, part: { <<: *part, type: file, mime: image/png, url: "data:image/png;base64,AAAA" } } }
  empty-piece:
    to-host:
      type: message.part.delta
      properties: { <<: *ours, messageID: { $at: /event/properties/messageID }, partID: { $at: /event/properties/partID }, field: text, delta: "" }
  resent-part: { provider: { event: { type: message.part.updated, properties: { part: { type: text, time: { end: $any } } } } } }

  # Endings.
  abort: { to-provider: { method: POST, path: { $join: [/session/, *session, /abort] }, body: {} } }
  at-the-limit: []
  refused: []
  failing-exit: []

  # Requests.
  ask: { provider: { event: { type: permission.asked } } }
  permission-answer: { host: *answer }
  ask-as-child: [*spawned, { set: { /event/properties/sessionID: *child } }]
  question-for-user:
    type: question.asked
    properties: &question
      id: &que "que_00${serial}"
      sessionID: *session
      questions: [{ question: Which colour?, header: Colour, options: [{ label: Red, description: The red one }] }]
  question-answer: { host: { method: POST, path: { $contains: *que } } }
  swallow: { answer: { status: 200, body: true } }
  open-questions: { host: { method: GET, path: /question } }
  list-the-question: { answer: { status: 200, body: [*question] } }
  ask-and-withdraw:
    - to-host: { type: permission.asked, properties: { <<: *ours, id: &per "per_00${serial}", permission: bash, patterns: [ls], metadata: {}, always: [] } }
    - to-host: { type: permission.replied, properties: { <<: *ours, requestID: *per, reply: always } }
  late-answer: { host: { method: POST, path: { $contains: *per } } }
  refuse-late-answer: { answer: { status: 404, body: { _tag: PermissionNotFoundError, requestID: *per, message: Permission request not found } } }
