# What the checks of OpenCode 2 share: how to talk to a server, and the routines that they use as steps.
format: 1
first: OPENCODE2-TURN-1
sources:
  The OpenAPI document at /openapi.json: https://github.com/anomalyco/opencode
vars:
  png: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC
routines:
  # A session with a title, so that the server asks the model for none.
  new-session:
    with: { as: session }
    steps:
      - http: { post: /api/session, json: { title: A check, location: { directory: $workspace } } }
        ok: { status: 200, body: { data: { id: { $save: $as } } } }
  listen:
    with: { as: stream }
    steps:
      - subscribe: { path: /api/event, as: $as }
      - expect: { event: { notice: { method: server.connected }, actor: $as } }
  open:
    steps: [listen, new-session]
  # Message ids are the session's id and a suffix, since a server keeps them all in one table.
  prompt:
    with: { session: $session, id: a, text: Say something, delivery: steer, resume: true, files: [] }
    steps:
      - http:
          post: /api/session/${session}/prompt
          json: { id: "msg_${session}_${id}", text: $text, delivery: $delivery, resume: $resume, files: $files }
        ok: { status: 200 }
  # Starts an execution in which the model does `acts`, and waits until the model has been asked.
  begin:
    with: { session: $session, id: a, text: Do as scripted, acts: [{ say: OK }], files: [] }
    steps:
      - uses-model
      - model: { otherwise: $acts }
      - prompt: { session: $session, id: $id, text: $text, files: $files }
      - assume: { event: { model.request: $any }, else: the server did not ask the model }
  # Starts an execution that calls the profile's tool, and waits for the permission request.
  begin-asking:
    steps:
      - begin: { acts: [$permission, { say: Done }] }
      - require:
          event:
            - notice: { method: permission.asked, params: { data: { sessionID: $session, id: { $save: request } } } }
            - notice: { method: session.execution.succeeded, params: { data: { sessionID: $session } } }
          is: { method: permission.asked }
          else: the server asked for no permission; name a tool call that needs one as `permission` in a profile
  # Gives this decision on the open request and on any that follow, until the execution ends.
  decide:
    steps:
      - http: { post: "/api/session/${session}/permission/${request}/reply", json: { decision: $it } }
        ok: { status: 204 }
      - repeat:
          times: 8
          until: &ended
            notice:
              method: { $or: [session.execution.succeeded, session.execution.failed, session.execution.interrupted] }
              params: { data: { sessionID: $session } }
          steps:
            - assert:
                event: [{ notice: { method: permission.asked, params: { data: { sessionID: $session } } } }, *ended]
                is: { $save: next }
            - when:
                value: $next
                is: { method: permission.asked, params: { data: { id: { $save: request } } } }
                steps: [{ http: { post: "/api/session/${session}/permission/${request}/reply", json: { decision: $it } } }]
  # Waits for the end of an execution, and judges the type of its event.
  ended:
    with: { session: $session, as: session.execution.succeeded }
    steps:
      - assert: { event: *ended, is: { method: $as } }
  interrupt:
    with: { session: $session, found: true }
    steps:
      - http: { post: "/api/session/${session}/interrupt" }
        ok: { status: 200, body: { interrupted: $found } }
  history:
    steps:
      - http: { get: "/api/session/${session}/message?order=asc" }
        ok: { status: 200, body: { data: $it } }
  inbox:
    steps:
      - http: { get: "/api/session/${session}/inbox" }
        ok: { status: 200, body: { data: $it } }
  # Some request to the model whose prompt holds `when` also held `text`, in a message or in its instructions.
  heard:
    with: { when: "", text: "" }
    steps:
      - assert:
          what: what the model was told
          events: { model.request: { prompt: { $contains: $when } } }
          join: true
          is: { $contains: $text }
