# What the checks of Claude Code's stream-json share. It has no published schema, so the musts rest on the types and
# comments that the Agent SDK publishes. A command with no --input-format gets the flags that the SDKs pass:
#   claude --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio
format: 1
first: CLAUDE-TURN-1
sources:
  The Agent SDK's reference: https://platform.claude.com/docs/en/agent-sdk/typescript
vars:
  png: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC
  succeeded: { subtype: success, is_error: false }
routines:
  connect:
    with: { args: [] }
    steps:
      - launch: { args: "${args}" }
      - control: { id: hello, request: { subtype: initialize } }
  # Sends a control request, and checks the response under its id.
  control:
    with: { id: null, request: null, is: { subtype: success } }
    steps:
      - send: { to: provider, json: { type: control_request, request_id: "${id}", request: "${request}" } }
      - assert:
          event: { frame: { stream: stdout, json: { type: control_response, response: { request_id: "${id}" } } } }
          is: { json: { response: "${is}" } }
  say:
    steps:
      - send:
          to: provider
          json: { type: user, session_id: "", parent_tool_use_id: null, message: { role: user, content: "${it}" } }
  # Waits for the next result, checks it, and saves it as `result`.
  ends:
    steps:
      - assert:
          event: { frame: { stream: stdout, json: { type: result } } }
          is: { json: { $and: ["${it}", { $save: result }] } }
  # A whole turn, which needs no model.
  turn:
    steps:
      - say: "${it}"
      - ends: "${succeeded}"
  # Starts a turn in which the model does `acts`, and waits until the model has been asked.
  begin:
    with: { text: Do as scripted, acts: [{ say: OK }] }
    steps:
      - uses-model
      - model: { otherwise: "${acts}" }
      - say: "${text}"
      - assume: { event: { model.request: { prompt: { $contains: "${text}" } } }, else: the provider did not ask the model }
  # Starts a turn that calls the profile's tool, and saves the permission request as `asked`.
  begin-asking:
    steps:
      - begin: { acts: ["${permission}", { say: Done }] }
      - require:
          event: { frame: { stream: stdout, json: { type: { $or: [control_request, result] } } } }
          is: { json: { $and: [{ request: { subtype: can_use_tool } }, { $save: asked }] } }
          else: the provider asked for no permission; pass --permission-prompt-tool stdio
  # Also for any further request, since one tool call may bring several. `input` is that of each.
  decide:
    steps:
      - answer: { callback: can_use_tool, request: { params: { input: { $save: input } } }, result: "${it}" }
  tool-result:
    steps:
      - assert:
          event: { frame: { stream: stdout, json: { type: user, message: { content: [{ type: tool_result }] } } } }
          is: { json: { message: { content: [{ tool_use_id: "${asked.request.tool_use_id}", is_error: "${it}" }] } } }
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
  interrupt:
    steps:
      - control: { id: stop, request: { subtype: interrupt } }
  remembers:
    steps:
      - begin: { text: What was the word }
      - ends: "${succeeded}"
      - heard: { when: What was the word, text: "${it}" }
  exits:
    steps:
      - expect: { event: { exit: $any, by: provider }, within: 5s }
