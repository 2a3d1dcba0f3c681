# What the host checks' words mean for `opencode serve`. A host may read its reply from the event
# stream or from the response to its prompt, so `text` and `end` cover both.
format: 1
stand-in: opencode
prompt: &prompt { method: POST, path: { $or: [{ $ends: /prompt_async }, { $ends: /message }] } }
requests: { is: { event: { type: permission.asked } }, id: /event/properties/id }
answers: { is: &answer { method: POST, path: { $contains: /permission } }, id: /path }
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  accepted: the host does not use `prompt_async`
  event: &deaf the host does not read the event stream
  text: *deaf
  delta: *deaf
  ask: *deaf
words:
  outlives-a-turn: true
  prompt: { host: *prompt }
  accepted: { reply-to: { path: { $ends: /prompt_async } } }
  cancel: { path: { $ends: /abort } }
  handshake: { host: { method: POST, path: /session } }
  event: { provider: { event: $any } }
  text: &text { provider: { event: { type: message.part.delta } } }
  delta: *text
  before-end: { provider: { event: { properties: { status: { type: idle } } } } }
  end:
    provider:
      $or:
        - event: { type: message.part.updated, properties: { part: { type: step-finish } } }
        - body: { info: { role: assistant } }
  idle: { provider: { event: { $or: [{ type: session.idle }, { properties: { status: { type: idle } } }] } } }
  end-lookalike: 'data: {"type":"session.idle","properties":{}}'
  refusal: &refusal { status: 500, body: { name: UnknownError, data: { message: Unexpected server error } } }
  handshake-refusal: *refusal
  new-message: { event: { type: session.rate_limit, properties: { sessionID: { $at: /event/properties/sessionID } } } }
  new-kind:
    event:
      type: message.part.updated
      properties:
        sessionID: { $at: /event/properties/sessionID }
        part:
          id: prt_new
          type: rate-limit
          sessionID: { $at: /event/properties/sessionID }
          messageID: { $at: /event/properties/messageID }
  new-field: { set: { /event/properties/confidence: 1 } }
  retrying:
    event:
      type: session.status
      properties:
        sessionID: { $at: /event/properties/sessionID }
        status: { type: retry, attempt: 1, message: Provider is overloaded, next: 0 }
  foreign:
    - to-host:
        event:
          type: message.part.delta
          properties: { sessionID: ses_other, messageID: msg_x, partID: prt_x, field: text, delta: Meant for someone else. }
    - to-host: { event: { type: session.idle, properties: { sessionID: ses_other } } }
  asking: { ask: true }
  # A refusal ends the run with no reply.
  after-asking: any
  ask: { provider: { event: { type: permission.asked } } }
  answer: { host: *answer }
  ask-as-child:
    - to-host:
        event:
          type: session.created
          properties: { sessionID: ses_child, info: { id: ses_child, parentID: { $at: /event/properties/sessionID } } }
    - set: { /event/properties/sessionID: ses_child }
