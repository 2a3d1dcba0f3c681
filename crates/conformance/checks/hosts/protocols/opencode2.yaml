# What the host checks' words mean for `opencode serve` of OpenCode 2. A host may read its reply from the event
# stream or from the history, so `end` covers both.
format: 1
stand-in: opencode
aliases: [opencode2]
sessions-in: .local/share/opencode
requests: { is: { event: { type: permission.asked } }, id: /event/data/id }
answers: { is: &answer { method: POST, path: { $and: [{ $contains: /permission/ }, { $ends: /reply }] } }, id: /path }
turn-ends: { event: { type: &ends { $or: [session.execution.succeeded, session.execution.failed, session.execution.interrupted] } } }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  serves: &runs the host does not use `opencode serve`
  handshake: *runs
  prompt: *runs
  prompt-reply: *runs
  accepted: *runs
  end: *runs
  listens: &deaf the host does not read the event stream
  event: *deaf
  before-compaction: &choosy the host does not subscribe to those events
  opening: *choosy
  text: *choosy
  delta: *choosy
  ask: *choosy
script:
  opencode-version: 2
  # So that only the checks about it depend on when the host subscribes.
  backlog: true
  # A host may count on its user's login.
  signed-in: true
setup:
  - on: { provider: { event: { type: session.step.started, data: { sessionID: { $save: session }, assistantMessageID: { $save: message } } } } }
    times: 1
  - on: { reply-to: *answer, provider: { status: 400 } }
    wrong: the host answered a permission request without a `decision` of once, always or reject
  # A refusal ends the execution with no reply.
  - { on: { host: { <<: *answer, body: { decision: reject } } }, outcome: any }
  - on: { host: { method: POST, path: { $and: [{ $contains: /form/ }, { $ends: /reply }] }, body: { $not: { answer: { $type: object } } } } }
    wrong: the host answered a form without `answer`, a map from each field's key
  # The fake does not know the session that `ask-as-child` makes up.
  - on: { host: { method: POST, path: { $starts: /api/session/ses_00asker/permission/ } } }
    do: { set: { /path: { $join: [/api/session/, &session { $saved: session }, /permission/, { $saved: asked }, /reply] } } }
  - on: { host: { method: GET, path: /api/session/ses_00asker } }
    do:
      answer:
        status: 200
        body:
          data:
            id: ses_00asker
            parentID: *session
            projectID: global
            location: &location { directory: / }
            cost: 0
            tokens: &tokens { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
            time: { created: 1, updated: 1 }
words:
  # The events are a closed union in OpenCode's schema.
  level-for-new-messages: should
  odd-stderr: { $hex: fffe000a }
  level-for-subagents: must
  level-for-unstreamed: should
  outlives-a-turn: true
  retries: true
  hasty: { backlog: false }
  asking: { ask: true }

  # Places.
  serves: { host: { method: $any } }
  handshake: { host: { method: POST, path: /api/session } }
  subscription: { host: { method: GET, path: /api/event } }
  prompt: { host: &prompt { method: POST, path: { $ends: /prompt } } }
  prompt-reply: &accepted { reply-to: *prompt }
  accepted: *accepted
  blocking-reply: { reply-to: { method: POST, path: { $ends: /wait } } }
  event: &event { provider: { event: $any } }
  listens: *event
  before-compaction: { provider: { event: { type: session.step.started } } }
  opening: { provider: { event: { type: { $or: [session.text.started, session.reasoning.started, session.tool.input.started] } } } }
  text: &text { provider: { event: { type: session.text.delta } } }
  delta: *text
  closing: { provider: { event: { type: session.step.ended, data: { finish: stop } } } }
  before-end: { provider: { event: { type: session.usage.updated } } }
  end:
    provider:
      $or:
        - event: { type: { $or: [session.step.ended, session.execution.succeeded] } }
        - body: { data: { $or: [&finished { type: assistant, finish: $any }, { $contains: *finished }] } }
  idle: { provider: { event: { type: *ends } } }

  # Replies and notices.
  end-lookalike: 'data: {"type":"session.execution.succeeded","data":{}}'
  two-line-event: "data: {\"id\":\"evt_00${serial}\",\"created\":1,\"type\":\"skill.updated\",\ndata: \"data\":{}}\n\n"
  refusal: &refusal { status: 500, body: { _tag: UnknownError, message: Unexpected server error } }
  handshake-refusal: *refusal
  error-page: { status: 502, body: <html><body>Bad Gateway</body></html> }
  new-message: { <<: &passing { id: "evt_00${serial}", created: 1 }, type: session.rate_limit, data: &ours { sessionID: *session } }
  new-field: { set: { /event/data/confidence: 1 } }
  # A host may drop an event whose `seq` it has passed. A made-up one has an old `seq`, so that it hides no real one.
  retrying:
    <<: &stored { <<: *passing, durable: { aggregateID: *session, seq: 0, version: 1 } }
    type: session.retry.scheduled
    data: { <<: &step { sessionID: *session, assistantMessageID: { $saved: message } }, attempt: 2, at: 0, error: &overloaded { type: provider.internal, message: The model is overloaded., status: 503 } }

  # Asides.
  foreign:
    - to-host: { <<: &other { created: 1, durable: { aggregateID: ses_other, seq: 1, version: 1 } }, id: "evt_00${serial}a", type: session.execution.started, data: { sessionID: ses_other } }
    - to-host:
        <<: *other
        id: "evt_00${serial}b"
        type: session.step.started
        data: &begun { <<: &theirs { sessionID: ses_other, assistantMessageID: "msg_00${serial}" }, agent: build, model: { id: model, providerID: fake }, started: 1 }
    - to-host: { <<: *other, id: "evt_00${serial}c", type: session.text.started, data: { <<: *theirs, ordinal: 0 } }
    - to-host: { <<: *passing, type: session.text.delta, data: { <<: *theirs, ordinal: 0, delta: "${foreign-text}" } }
    - to-host: { <<: *other, id: "evt_00${serial}d", type: session.text.ended, data: { <<: *theirs, ordinal: 0, text: "${foreign-text}" } }
    - to-host: { <<: *other, id: "evt_00${serial}e", type: session.step.ended, data: { <<: *theirs, finish: stop, cost: 0, tokens: *tokens } }
    - to-host: { <<: *other, id: "evt_00${serial}f", type: session.execution.succeeded, data: { sessionID: ses_other } }
  tool-output:
    - &named { to-host: { <<: *stored, id: "evt_00${serial}a", type: session.tool.input.started, data: { <<: *step, id: &call "call_${serial}", name: read } } }
    - &written { to-host: { <<: *stored, id: "evt_00${serial}b", type: session.tool.input.ended, data: { <<: *step, id: *call, text: '{"path":"notes.txt"}' } } }
    - &called { to-host: { <<: *stored, id: "evt_00${serial}c", type: session.tool.called, data: { <<: *step, id: *call, executed: false, input: { path: notes.txt } } } }
    - to-host: { <<: *stored, type: session.tool.success, data: { <<: *step, id: *call, executed: false, content: [{ type: text, text: "${aside}" }] } }
  failed-tool:
    - *named
    - *written
    - *called
    - to-host: { <<: *stored, type: session.tool.failed, data: { <<: *step, id: *call, executed: false, error: { type: tool.execution, message: "${aside}" } } }
  not-text:
    - *named
    - *written
    - *called
    - to-host: { <<: *stored, type: session.tool.success, data: { <<: *step, id: *call, executed: false, content: [{ type: file, mime: image/png, uri: "data:image/png;base64,AAAA" }] } }
  user-echo: { to-host: { <<: *stored, type: session.synthetic, data: { <<: *ours, text: "${aside}" } } }
  metadata: { to-host: { <<: *stored, type: session.renamed, data: { <<: *ours, title: "${aside}" } } }
  subagent: &subagent
    - &spawned
      to-host:
        <<: &childs { created: 1, durable: { aggregateID: &child "ses_00${serial}", seq: 0, version: 1 } }
        id: "evt_00${serial}g"
        type: session.created
        data: &born { sessionID: *child, parentID: *session, slug: child, projectID: global, location: *location, title: Look around, version: "2" }
    - &working { to-host: { <<: *childs, id: "evt_00${serial}a", type: session.execution.started, data: { sessionID: *child } } }
    - to-host: { <<: *childs, id: "evt_00${serial}b", type: session.step.started, data: { <<: *begun, sessionID: *child } }
    - to-host: { <<: *childs, id: "evt_00${serial}c", type: session.text.started, data: &says { sessionID: *child, assistantMessageID: "msg_00${serial}", ordinal: 0 } }
    - to-host: { <<: *passing, type: session.text.delta, data: { <<: *says, delta: "${aside}" } }
    - to-host: { <<: *childs, id: "evt_00${serial}d", type: session.text.ended, data: { <<: *says, text: "${aside}" } }
    - to-host: { <<: *childs, id: "evt_00${serial}e", type: session.step.ended, data: { sessionID: *child, assistantMessageID: "msg_00${serial}", finish: stop, cost: 0, tokens: *tokens } }
    - to-host: { <<: *childs, id: "evt_00${serial}f", type: session.execution.succeeded, data: { sessionID: *child } }
  background-subagent: *subagent
  failed-subagent:
    - *spawned
    - *working
    - to-host: { <<: *childs, id: "evt_00${serial}b", type: session.execution.failed, data: { sessionID: *child, error: *overloaded } }
  warning: { to-host: { <<: *passing, type: tui.toast.show, data: { message: "${aside}", variant: error } } }
  compaction:
    - to-host: { <<: *stored, id: "evt_00${serial}a", type: session.compaction.started, data: { <<: *ours, reason: auto } }
    - to-host: { <<: *passing, type: session.compaction.delta, data: { <<: *ours, text: "${aside}" } }
    - to-host: { <<: *stored, id: "evt_00${serial}b", type: session.compaction.ended, data: { <<: *ours, reason: auto, text: "${aside}" } }
  empty-piece:
    to-host:
      <<: *passing
      type: session.text.delta
      data: { <<: *ours, assistantMessageID: { $at: /event/data/assistantMessageID }, ordinal: { $at: /event/data/ordinal }, delta: "" }

  # Endings.
  abort: { to-provider: { method: POST, path: { $join: [/api/session/, *session, /interrupt] } } }
  at-the-limit: []
  refused: []
  failing-exit: []

  # Requests.
  ask: { provider: { event: { type: permission.asked, data: { id: { $save: asked } } } } }
  permission-answer: { host: *answer }
  ask-as-child:
    - to-host: { <<: *passing, durable: { aggregateID: ses_00asker, seq: 0, version: 1 }, type: session.created, data: { <<: *born, sessionID: ses_00asker } }
    - set: { /event/data/sessionID: ses_00asker }
  question-for-user:
    <<: *passing
    type: form.created
    data:
      form: &form
        id: &frm "frm_00${serial}"
        sessionID: *session
        title: Questions
        metadata: { kind: question }
        fields: [{ key: q0, type: string, title: Colour, description: Which colour?, custom: true, options: [{ value: Red, label: Red, description: The red one }] }]
  question-answer: { host: { method: { $or: [POST, DELETE] }, path: { $contains: *frm } } }
  swallow: { answer: { status: 204 } }
  open-questions: { host: { method: GET, path: { $ends: /form } } }
  list-the-question: { answer: { status: 200, body: { location: *location, data: [*form] } } }
  ask-and-withdraw:
    - to-host: { <<: *passing, id: "evt_00${serial}a", type: permission.asked, data: { <<: *ours, id: &per "per_00${serial}", action: shell, resources: [ls] } }
    - to-host: { <<: *passing, type: permission.replied, data: { <<: *ours, requestID: *per, reply: always } }
  late-answer: { host: { method: POST, path: { $contains: *per } } }
  refuse-late-answer: { answer: { status: 404, body: { _tag: PermissionNotFoundError, requestID: *per, message: Permission request not found } } }
