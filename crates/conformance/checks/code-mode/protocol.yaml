# What the code-mode checks share. The protocol has no published specification, so the checks rest on
# its definition in the Codex source (codex-rs/code-mode-protocol) and on what a client has to assume.
format: 1
first: CODE-RUN-1
sources:
  The protocol in the Codex source: https://github.com/openai/codex/tree/main/codex-rs/code-mode-protocol
  Codex's description of its tools: https://github.com/openai/codex/tree/main/codex-rs/code-mode-protocol
vars:
  hello: { type: connection/hello, supportedVersions: [1], requiredCapabilities: [], optionalCapabilities: [] }
  hang: await new Promise(() => {})
  echo:
    - name: echo
      tool_name: { name: echo, namespace: null }
      description: Answers
      kind: function
      input_schema: null
      output_schema: null
routines:
  # Launches the host, sends it a first frame, and checks the answer.
  greet:
    with: { frame: "${hello}", is: { type: connection/ready, selectedVersion: 1 } }
    steps:
      - launch
      - send: { to: provider, json: "${frame}" }
      - expect: { event: { frame: { stream: stdout, json: { $save: greeting } } } }
      - assert: { value: "${greeting}", is: "${is}" }
  ask:
    with: { id: 1, request: null }
    steps:
      - send: { to: provider, json: { type: operation/request, id: "${id}", request: "${request}" } }
  # Waits for the reply to request `id`, and checks its result.
  replied:
    with: { id: 1, is: $any }
    steps:
      - expect: { event: { frame: { stream: stdout, json: { type: operation/response, id: "${id}", result: { $save: got } } } } }
      - assert: { value: "${got}", is: "${is}" }
  open:
    with: { id: 1, session: s }
    steps:
      - ask: { id: "${id}", request: { method: session/open, sessionId: "${session}" } }
      - replied: { id: "${id}", is: { status: ok, value: { type: session/ready, sessionId: "${session}" } } }
  execute:
    with: { id: 2, session: s, source: "", yield: 60000 }
    steps:
      - ask:
          id: "${id}"
          request:
            method: session/execute
            sessionId: "${session}"
            request: { tool_call_id: call-1, enabled_tools: "${echo}", source: "${source}", yield_time_ms: "${yield}" }
  # Waits for the first response to execute `id`, and checks it.
  responded:
    with: { id: 2, is: $any }
    steps:
      - expect: { event: { frame: { json: { type: execute/initialResponse, id: "${id}", result: { $save: got } } } } }
      - assert: { value: "${got}", is: { status: ok, value: "${is}" } }
  # Starts a cell that outlives its first response, and saves its id as `cell`.
  begin:
    with: { id: 2, session: s, source: "${hang}" }
    steps:
      - execute: { id: "${id}", session: "${session}", source: "${source}", yield: 1 }
      - responded: { id: "${id}", is: { Yielded: { cell_id: { $save: cell } } } }
  # Runs a script that should end with this output and no error.
  run:
    with: { id: 2, session: s, source: "", gives: [] }
    steps:
      - execute: { id: "${id}", session: "${session}", source: "${source}" }
      - responded: { id: "${id}", is: { Result: { content_items: "${gives}", error_text: null } } }
  await-cell:
    with: { id: 3, cell: $cell, yield: 60000 }
    steps:
      - ask:
          id: "${id}"
          request: { method: session/wait, sessionId: s, request: { cell_id: "${cell}", yield_time_ms: "${yield}" } }
  terminate:
    with: { id: 3, cell: $cell }
    steps:
      - ask: { id: "${id}", request: { method: session/terminate, sessionId: s, cellId: "${cell}" } }
  # Checks the answer to a wait or a terminate.
  observed:
    with: { id: 3, is: $any }
    steps:
      - replied: { id: "${id}", is: { status: ok, value: { type: wait/completed, outcome: "${is}" } } }
  shut-down:
    steps:
      - ask: { id: "${it}", request: { method: session/shutdown, sessionId: s } }
      - replied: { id: "${it}", is: { status: ok, value: { type: session/closed, sessionId: s } } }
  # Waits for a callback, checks it, and saves its id as `callback`.
  called-back:
    steps:
      - expect: { event: { frame: { json: { type: delegate/request, id: { $save: callback }, request: { $save: got } } } } }
      - assert: { value: "${got}", is: "${it}" }
  call-returns:
    steps:
      - send: { to: provider, json: { type: delegate/response, id: "${callback}", result: "${it}" } }
  exits:
    steps:
      - expect: { event: { exit: $any, by: provider }, within: 5s }
