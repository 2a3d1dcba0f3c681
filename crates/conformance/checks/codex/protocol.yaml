# What the Codex app-server checks share: the routines that they use as steps.
format: 1
first: CODEX-TURN-1
sources:
  The app-server README: https://github.com/openai/codex/blob/main/codex-rs/app-server/README.md
  The app-server schema: https://github.com/openai/codex/tree/main/codex-rs/app-server-protocol/schema
  JSON-RPC 2.0: https://www.jsonrpc.org/specification
vars:
  png: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC
  unknown: 00000000-0000-7000-8000-00000000dead
routines:
  connect:
    steps:
      - launch
      - call: { initialize: { clientInfo: { name: sessim, version: "1" } } }
      - notify: { initialized: {} }
  new-thread:
    with: { as: thread }
    steps:
      - call: { thread/start: { cwd: $workspace } }
        ok: { thread: { id: { $save: $as } } }
  start-turn:
    with: { as: turn, thread: $thread, text: Say something }
    steps:
      - call: { turn/start: { threadId: $thread, input: [ { type: text, text: $text } ] } }
        ok: { turn: { id: { $save: $as } } }
  # Starts a turn in which the model does `acts`, and waits until the model has been asked.
  begin:
    with: { as: turn, thread: $thread, text: Do as scripted, acts: [ { say: OK } ] }
    steps:
      - uses-model
      - model: { otherwise: $acts }
      - start-turn: { as: $as, thread: $thread, text: $text }
      - assume: { event: { model.request: { prompt: { $contains: $text } } }, else: the provider did not ask the model }
  ends:
    with: { turn: $turn, status: completed }
    steps:
      - assert:
          event: { notice: { method: turn/completed, params: { turn: { id: $turn } } } }
          is: { params: { turn: { status: $status } } }
  whole-turn:
    with: { thread: $thread, text: Say something }
    steps:
      - start-turn: { thread: $thread, text: $text }
      - ends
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
      - call: { turn/interrupt: { threadId: $thread, turnId: $turn } }
  # Starts a turn that calls the profile's tool, and waits for the approval request.
  begin-asking:
    steps:
      - write: { file: workspace/touched, text: "" }
      - remove: workspace/touched
      - new-thread
      - begin: { acts: [ $permission, { say: Done } ] }
      - require:
          event:
            - { callback: { method: item/commandExecution/requestApproval, id: { $save: request }, params: { $save: asked } } }
            - { notice: { method: turn/completed, params: { turn: { id: $turn } } } }
          is: { method: item/commandExecution/requestApproval }
          else: the provider asked for no approval; name a tool call that needs one as `permission` in a profile
  # Also for any further request, since one command may bring several.
  decide:
    steps:
      - answer: { callback: item/commandExecution/requestApproval, result: { decision: $it } }
  command-ends:
    steps:
      - assert:
          event: { notice: { method: item/completed, params: { item: { id: $asked.itemId } } } }
          is: { params: { item: { status: $it } } }
  # A result or an error will do, but not the provider's death.
  answered:
    steps:
      - expect: { result: $it, is: { $not: { code: lost } } }
  turn-with:
    steps:
      - call: { turn/start: { threadId: $thread, input: [ $it, { type: text, text: Look at that } ] } }
        ok: { turn: { id: { $save: turn } } }
      - ends
  resume:
    steps:
      - call: { thread/resume: { threadId: $thread } }
        ok: { thread: { id: $thread } }
  # Gives the thread 1.2 MiB of history.
  grow-history:
    steps:
      - repeat:
          times: 3
          steps:
            - begin: { acts: [ { say: { $repeat: x, size: 400KiB } } ] }
            - ends
