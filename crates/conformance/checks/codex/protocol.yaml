# What the Codex app-server checks share: the routines that they use as steps.
format: 1
first: CODEX-TURN-1
vars:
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
  # The request whose prompt holds `when` showed the model an earlier prompt that holds `text`.
  model-saw:
    with: { when: "", text: "" }
    steps:
      - assert:
          events: { model.request: { prompt: { $contains: $when } } }
          take: /messages
          is: { $contains: { $contains: { user: { $contains: $text } } } }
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
          else: the provider asked for no approval; name a tool call that needs one in a profile
  decide:
    steps:
      - reply: { callback: item/commandExecution/requestApproval, result: { decision: $it } }
  command-ends:
    steps:
      - assert:
          event: { notice: { method: item/completed, params: { item: { id: $asked.itemId } } } }
          is: { params: { item: { status: $it } } }
  resume:
    steps:
      - call: { thread/resume: { threadId: $thread, excludeTurns: true } }
        ok: { thread: { id: $thread } }
  # Gives the thread 1.2 MiB of history.
  grow-history:
    steps:
      - repeat:
          times: 3
          steps:
            - begin: { acts: [ { say: { $repeat: x, size: 400KiB } } ] }
            - ends
