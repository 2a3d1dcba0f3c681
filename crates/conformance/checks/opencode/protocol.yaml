# What the OpenCode checks share: how to talk to a server, and the routines that they use as steps.
format: 1
first: OPENCODE-TURN-1
sources:
  The OpenAPI document at /doc: https://opencode.ai/docs/server/#spec
  OpenCode's docs: https://opencode.ai/docs/server/
vars:
  png: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC
routines:
  # A session with a title, so that the server asks the model for none.
  new-session:
    with: { as: session }
    steps:
      - http: { post: /session, json: { title: A check } }
        ok: { status: 200, body: { id: { $save: $as } } }
  listen:
    with: { as: stream }
    steps:
      - subscribe: { path: /event, as: $as }
      - expect: { event: { notice: { method: server.connected }, actor: $as } }
  open:
    steps: [listen, new-session]
  # Message ids are the session's id and a suffix, since a server keeps them all in one table.
  prompt:
    with: { session: $session, id: a, text: Say something }
    steps:
      - http:
          post: /session/${session}/prompt_async
          json: { messageID: "msg_${session}_${id}", parts: [{ id: "prt_${session}_${id}", type: text, text: $text }] }
        ok: { status: 204 }
  # Starts a turn in which the model does `acts`, and waits until the model has been asked.
  begin:
    with: { session: $session, id: a, text: Do as scripted, acts: [{ say: OK }] }
    steps:
      - uses-model
      - model: { otherwise: $acts }
      - prompt: { session: $session, id: $id, text: $text }
      - assume: { event: { model.request: { prompt: { $contains: $text } } }, else: the server did not ask the model }
  # Starts a turn that calls the profile's tool, and waits for the permission request.
  begin-asking:
    steps:
      - begin: { acts: [$permission, { say: Done }] }
      - require:
          event:
            - notice: { method: permission.asked, params: { properties: { sessionID: $session, id: { $save: request } } } }
            - notice: { method: session.idle, params: { properties: { sessionID: $session } } }
          is: { method: permission.asked }
          else: the server asked for no permission; name a tool call that needs one as `permission` in a profile
  # Gives this reply to the open request and to any that follow, until the session is idle.
  decide:
    steps:
      - http: { post: "/permission/${request}/reply", json: { reply: $it } }
        ok: { status: 200 }
      - repeat:
          times: 8
          until: &idle { notice: { method: session.idle, params: { properties: { sessionID: $session } } } }
          steps:
            - assert:
                event: [{ notice: { method: permission.asked, params: { properties: { sessionID: $session } } } }, *idle]
                is: { $save: next }
            - when:
                value: $next
                is: { method: permission.asked, params: { properties: { id: { $save: request } } } }
                steps: [{ http: { post: "/permission/${request}/reply", json: { reply: $it } } }]
  # Some request to the model whose prompt holds `when` also held `text`, in a message or in its instructions.
  heard:
    with: { when: "", text: "" }
    steps:
      - assert:
          what: what the model was told
          events: { model.request: { prompt: { $contains: $when } } }
          join: true
          is: { $contains: $text }
  # A provider may encode an image anew, so only its kind is compared.
  saw-an-image:
    steps:
      - assert:
          what: what was attached for the model
          events: { model.request: $any }
          take: /attachments
          is: { $contains: { $contains: { media_type: { $starts: image/ } } } }
  # A whole turn, through the call that waits for it.
  turn-with:
    steps:
      - http: { post: "/session/${session}/message", json: { parts: [$it, { type: text, text: Look at that }] } }
        ok: { status: 200, body: { info: { error: $absent } } }
  idle:
    with: { session: $session }
    steps:
      - expect: { event: { notice: { method: session.idle, params: { properties: { sessionID: $session } } } } }
  # Waits for the last word on an assistant message of the prompt `id`.
  answered:
    with: { session: $session, id: a, is: { finish: stop } }
    steps:
      - expect:
          event:
            notice:
              method: message.updated
              params:
                properties: { info: { $and: [{ parentID: "msg_${session}_${id}", time: { completed: $any } }, $is] } }
  stored:
    steps:
      - expect: { event: { notice: { params: { properties: { part: { id: "prt_${session}_${it}" } } } } } }
  abort:
    with: { session: $session }
    steps:
      - http: { post: "/session/${session}/abort" }
        ok: { status: 200 }
  history:
    steps:
      - http: { get: "/session/${session}/message" }
        ok: { status: 200, body: $it }
