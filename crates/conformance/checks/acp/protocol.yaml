# What the ACP checks share: how to talk to an agent, and the routines that they use as steps.
format: 1
first: ACP-TURN-1
sources:
  "ACP v1,": https://agentclientprotocol.com/protocol/v1/overview
  The ACP v1 schema: https://agentclientprotocol.com/protocol/v1/schema
  JSON-RPC 2.0: https://www.jsonrpc.org/specification
vars:
  png: iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC
  # The updates that make up a conversation. The others describe the session, and may come at any time.
  conversation:
    sessionUpdate:
      $or: [user_message_chunk, agent_message_chunk, agent_thought_chunk, tool_call, tool_call_update]
  stopped: { stopReason: { $or: [end_turn, max_tokens, max_turn_requests, refusal, cancelled] } }
  absolute: { $starts: / }
  unknown: 00000000-0000-4000-8000-00000000dead
  # Each agent has its own tools. The model calls the first that is on offer, unless a profile names one.
  write:
    call-any:
      - { name: Write, input: { file_path: "${workspace}/written.txt", content: text } }
      - { name: write, input: { filePath: "${workspace}/written.txt", content: text } }
      - { name: write_file, input: { file_path: written.txt, content: text } }
  plan:
    call-any:
      - { name: TodoWrite, input: { todos: [ { content: Look, status: pending, activeForm: Looking } ] } }
      - { name: todowrite, input: { todos: [ { content: Look, status: pending, priority: high } ] } }
      - { name: update_plan, input: { plan: [ { step: Look, status: pending } ] } }
  delegate:
    call-any:
      - name: Agent
        input: { description: Help, prompt: the child's task, subagent_type: general-purpose, run_in_background: false }
      - { name: task, input: { description: Help, prompt: the child's task, subagent_type: general } }
      - { name: spawn_agent, input: { message: the child's task } }
routines:
  connect:
    with: { client: {} }
    steps:
      - launch
      - answer: { to: provider, request: { method: { $starts: _ } }, error: &not-offered { code: -32601, message: Method not found } }
      - call:
          initialize: { protocolVersion: 1, clientCapabilities: $client, clientInfo: { name: sessim, version: "1" } }
        ok: { $save: agent }
      - when:
          value: $sign_in
          is: { $type: string }
          steps: [ { call: { authenticate: { methodId: $sign_in } } } ]
  needs-load:
    steps:
      - require:
          value: $agent
          is: { agentCapabilities: { loadSession: true } }
          else: the agent does not offer loadSession
  needs-session-capability:
    steps:
      - require:
          value: $agent
          is: { agentCapabilities: { sessionCapabilities: { "${it}": { $type: object } } } }
          else: the agent does not offer sessionCapabilities.${it}
  # An agent may ask permission for anything, at any time. Unless the check is about that, it gets it.
  new-session:
    with: { as: session, cwd: $workspace, allows: true }
    steps:
      - when: { value: $allows, is: true, steps: [allow-everything] }
      - call: { session/new: { cwd: $cwd, mcpServers: [] } }
        ok: { $and: [ { sessionId: { $save: $as } }, { $save: created } ] }
  # A whole turn, which needs no model.
  turn:
    with: { session: $session, text: Say something }
    steps:
      - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: $text } ] } }
        ok: $stopped
  # Starts a turn in which the model does `acts`, and waits until the model has been asked.
  begin:
    with: { as: prompt, session: $session, text: Do as scripted, acts: [ { say: OK } ] }
    steps:
      - uses-model
      # Keyed by the prompt, since agents also ask the model for titles and suggestions.
      - model: { turns: [ { when: $text, do: $acts } ] }
      - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: $text } ] }, as: $as }
      - assume: { event: { model.request: { prompt: { $contains: $text } } }, else: the agent did not ask the model }
  # Starts a turn that calls the profile's tool, and waits for the permission request.
  begin-asking:
    steps:
      - write: { file: workspace/touched, text: "" }
      - remove: workspace/touched
      - new-session: { allows: false }
      - begin: { acts: [ $permission, { say: Done } ] }
      - require:
          event:
            - { callback: { method: session/request_permission, params: { $save: asked } } }
            - { reply: { id: prompt } }
          is: { method: session/request_permission }
          else: the agent asked for no permission; name a tool call that needs one as `permission` in a profile
  # Ends the model's stalls, and keeps a request that comes late or again from stalling.
  release:
    steps:
      - model: { otherwise: { say: Done }, go: true }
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
  # Picks the option of this kind in every request from now on, since one tool call may bring several.
  choose:
    steps:
      - answer:
          callback: session/request_permission
          request: { params: { options: { $contains: { kind: $it, optionId: { $save: chosen } } } } }
          result: { outcome: { outcome: selected, optionId: $chosen } }
  needs-option:
    steps:
      - require:
          value: $asked.options
          is: { $contains: { kind: { $starts: $it } } }
          else: the agent offered no option to ${it}
  allow-everything:
    steps: [ { choose: allow_always }, { choose: allow_once } ]
  cancel-the-question:
    steps:
      - notify: { session/cancel: { sessionId: $session } }
      - answer: { callback: session/request_permission, result: { outcome: { outcome: cancelled } } }
  load:
    steps:
      - moment: loading
      - call: { session/load: { sessionId: $session, cwd: $workspace, mcpServers: [] }, as: load }
      - expect: { event: { reply: { id: load } }, as: loaded }
  # Hosts take null for an empty result.
  loaded:
    steps:
      - assert: { events: { reply: { id: load } }, is: { $last: { error: $absent } } }
  load-if-offered:
    steps:
      - when: { value: $agent, is: { agentCapabilities: { loadSession: true } }, steps: [load] }
  close-if-offered:
    steps:
      - when:
          value: $agent
          is: { agentCapabilities: { sessionCapabilities: { close: { $type: object } } } }
          steps: [ { call: { session/close: { sessionId: $session } } } ]
  # A session in a folder of its own, so that a list of that folder holds nothing else.
  listed-session:
    steps:
      - needs-session-capability: list
      - write: { file: "${it}/file", text: "" }
      - new-session: { cwd: "${root}/${it}" }
      - turn
      - call: { session/list: { cwd: "${root}/${it}" } }
        ok: { $save: listed }
      - require:
          value: $listed
          is: { sessions: { $contains: { sessionId: $session } } }
          else: the agent does not list its new session
  # Two turns that use every kind of tool, then a replay, so that the agent shows all it would send.
  tour:
    steps:
      - answer: { to: provider, request: { method: { $not: session/request_permission } }, error: *not-offered }
      - new-session
      - model:
          turns:
            - when: the tour
              do: [ { think: Thinking }, { say: Starting }, $plan, $write, $permission, $delegate, { say: Done } ]
      - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Take the tour } ] }, as: tour }
      - expect: { result: tour }
      - wait: 200ms
      - moment: second-turn
      - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Once more } ] }, as: again }
      - expect: { result: again }
      - wait: 200ms
      - moment: live-ended
      - load-if-offered
      - wait: 200ms
  # An agent that used none of its tools on the tour had no occasion to break a rule about them.
  needs-tool-call:
    steps:
      - require:
          events:
            - { notice: { params: { update: { sessionUpdate: { $or: [tool_call, tool_call_update] } } } } }
            - { callback: { method: session/request_permission } }
          is: { $len: { $gt: 0 } }
          else: the agent showed no tool call; name one of its tools as `permission` in a profile
  needs-children:
    steps:
      - require:
          events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
          is: { $len: { $gt: 0 } }
          else: the agent announced no child session
  # Starts a turn whose child stalls, and cancels that child.
  cancel-a-child:
    steps:
      - needs-children
      - uses-model
      - new-session
      - model: { turns: [ { when: child's task, do: stall }, { when: Delegate, do: [ $delegate, { say: Done } ] } ] }
      - moment: delegating
      - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Delegate } ] }, as: prompt }
      - assume:
          event: { model.request: { prompt: { $contains: child's task } } }
          since: delegating
          else: no child asked the model
      - wait: 100ms
      - require:
          events: { notice: { params: { sessionId: $session, update: { sessionUpdate: subagent_update } } } }
          take: /params/update
          is: { $contains: { sessionId: { $save: child }, capabilities: { cancel: { $type: object } } } }
          else: no child offered to be cancelled
      - notify: { session/cancel: { sessionId: $child } }
  needs-options:
    steps:
      - needs-session-capability: options
      - call: { session/options: { cwd: $workspace } }
        ok: { $save: offered }
      - require:
          value: $offered
          is:
            configOptions: { $contains: { type: select, id: { $save: option }, currentValue: { $save: current } } }
          else: session/options offers no select option
  # Saves the id of a select option of the new session and a value that it does not have.
  pick-another-value:
    steps:
      - require:
          value: $it
          is:
            configOptions:
              $contains:
                id: { $save: option }
                currentValue: { $save: current }
                options: { $and: [ { $len: { $gt: 1 } }, { $each: { value: $any } }, { $save: values } ] }
          else: the agent has no option with a second value
      - assert: { value: $values, is: { $contains: { value: { $and: [ { $not: $current }, { $save: other } ] } } } }
  needs-prompt-capability:
    steps:
      - require:
          value: $agent
          is: { agentCapabilities: { promptCapabilities: { "${it}": true } } }
          else: the agent does not offer promptCapabilities.${it}
  needs-update:
    steps:
      - require:
          events: { notice: { params: { update: { sessionUpdate: $it } } } }
          is: { $len: { $gt: 0 } }
          else: the agent sent no such update
  prompt-with:
    steps:
      - new-session
      - call: { session/prompt: { sessionId: $session, prompt: [ $it, { type: text, text: Look at that } ] } }
        ok: $stopped
  # The text of a session's chunks, joined.
  said:
    with: { session: $session, by: agent, since: start, is: $any }
    steps:
      - assert:
          events: { notice: { params: { sessionId: $session, update: { sessionUpdate: "${by}_message_chunk" } } } }
          since: $since
          take: /params/update/content/text
          join: true
          is: $is
  remembers:
    steps:
      - begin: { as: recall, text: What was the word }
      - expect: { result: recall, ok: $stopped }
      - heard: { when: What was the word, text: $it }
  # Sends `session/resume`, and waits for a result or an error.
  try-resume:
    steps:
      - call: { session/resume: { sessionId: $session, cwd: $workspace, mcpServers: [] }, as: $it }
      - answered: $it
  # Two turns with three words between them, the last of which is the model's.
  converse:
    steps:
      - turn: { text: The word is walrus }
      - begin: { as: last, text: The next is heron, acts: [ { say: Mine is otter } ] }
      - expect: { result: last, ok: $stopped }
  remembers-the-conversation:
    steps:
      - remembers: walrus
      - heard: { when: What was the word, text: The next is heron }
      - heard: { when: What was the word, text: Mine is otter }
  # The session runs a whole turn, in which the model is heard.
  still-works:
    steps:
      - model: { otherwise: { say: Still here } }
      - turn: { text: Are you there }
      - when: { value: $asks_model, is: true, steps: [ { wait: 100ms }, { said: { is: { $contains: Still here } } } ] }
  # A result or an error will do, but not the agent's death.
  answered:
    steps:
      - expect: { result: $it, is: { $not: { code: lost } } }
  cancel-while-streaming:
    steps:
      - new-session
      - begin:
          text: Count slowly
          acts:
            - { stream: { text: "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n", chunk: 4, every: 20ms } }
            - stall
      - wait: 100ms
      - notify: { session/cancel: { sessionId: $session } }
  # What becomes of a session that is still open is the agent's choice, and a closed one may be forgotten.
  delete:
    steps:
      - close-if-offered
      - call: { session/delete: { sessionId: $session }, as: delete }
      - assert: { event: { reply: { id: delete } }, is: { $save: deleted } }
      - require:
          value: { agent: $agent, reply: $deleted }
          is:
            $or:
              - { reply: { result: $any } }
              - { agent: { agentCapabilities: { sessionCapabilities: { close: { $type: object } } } } }
          else: the agent cannot close a session, and does not delete an open one
      - assert: { value: $deleted, is: { $or: [ { result: $any }, { error: { code: -32002 } } ] } }
  refuses-system-prompt:
    steps:
      - needs-session-capability: systemPrompt
      - call: { session/new: { cwd: $workspace, mcpServers: [], systemPrompt: $it } }
        error: { code: { $type: number } }
      - new-session
      - turn
      - close-if-offered
      - when:
          value: $agent
          is: { agentCapabilities: { loadSession: true } }
          steps:
            - call: { session/load: { sessionId: $session, cwd: $workspace, mcpServers: [], systemPrompt: $it } }
              error: { code: { $type: number } }
      - when:
          value: $agent
          is: { agentCapabilities: { sessionCapabilities: { resume: { $type: object } } } }
          steps:
            - call: { session/resume: { sessionId: $session, cwd: $workspace, mcpServers: [], systemPrompt: $it } }
              error: { code: { $type: number } }
  set-up-with:
    with: { entries: [], is: $any }
    steps:
      - call: { session/new: { cwd: $workspace, mcpServers: [], configOptions: $entries }, as: set-up }
      - assert: { event: { reply: { id: set-up } }, is: $is }
  values-are-valid:
    steps:
      - assert: { value: $it, is: { configOptions: { $save: all } } }
      - for-each:
          value: $all
          var: each
          steps:
            - assert:
                value: $each
                is:
                  $or:
                    - { type: boolean, currentValue: { $type: boolean } }
                    - options:
                        $contains:
                          $or:
                            - { value: $each.currentValue }
                            - { options: { $contains: { value: $each.currentValue } } }
                    - { type: { $not: { $or: [select, boolean] } } }
  cursors-stay:
    with: { since: start, before: live-ended }
    steps:
      - for-each:
          events: { notice: { params: { sessionId: $session, update: { sessionUpdate: cursor_update } } } }
          since: $since
          before: $before
          take: /params/update/cursorId
          var: cursor
          steps:
            - assert:
                events: { notice: { params: { sessionId: $session, update: { cursorId: $cursor } } } }
                since: $since
                before: $before
                take: /params/update
                is:
                  $and:
                    - { $first: { anchor: { $and: [ { $type: object }, { $save: anchor } ] } } }
                    - { $save: updates }
            - assert: { value: $updates, is: { $each: { anchor: { $or: [ $absent, $anchor ] } } } }
  anchors-are-known:
    with: { since: start, before: live-ended }
    steps:
      - for-each:
          value: [messageId, toolCallId, compactionId]
          var: key
          steps:
            - for-each:
                events: { notice: { params: { sessionId: $session, update: { sessionUpdate: cursor_update } } } }
                since: $since
                before: $before
                take: /params/update/anchor/${key}
                var: anchor
                steps:
                  - assert:
                      events: { notice: { params: { sessionId: $session, update: { "${key}": $anchor } } } }
                      since: $since
                      before: anchor
                      is: { $len: { $gt: 0 } }
  # `child` is the client's session, or was announced between the given moment and its own.
  is-known:
    steps:
      - when:
          value: $child
          is: { $not: $session }
          steps:
            - assert:
                events: { notice: { params: { update: { sessionUpdate: subagent_update } } } }
                since: $it
                before: child
                take: /params/update/sessionId
                is: { $contains: $child }
  for-each-addressed-message:
    steps:
      - require:
          events: &addressed
            notice:
              params: { update: { senderSessionId: { $type: string }, recipientSessionId: { $type: string } } }
          is: { $len: { $gt: 0 } }
          else: no message between sessions named both
      - for-each: { events: *addressed, take: /params, var: message, steps: $it }
