# After a restart an agent answered `session/load` by replaying earlier turns as chunks with no message id, and a
# host stored them as new output. This pins what a host can rely on: the replay is over before the load is answered,
# and a second load replays the same. examples/vitest has the host's side.
format: 1
id: FIELD-20
summary: A load replays the history before it is answered, and the same each time.
given:
  scripts: { acp: { message_ids: false, otherwise: echo } }
steps:
  - start: acp
  - send: &initialize { to: acp, json: { jsonrpc: "2.0", id: 1, method: initialize, params: { protocolVersion: 1 } } }
  - send: { to: acp, json: { jsonrpc: "2.0", id: 2, method: session/new, params: { cwd: $root, mcpServers: [] } } }
  - expect: { event: { frame: { json: { id: 2, result: { sessionId: { $save: session } } } } } }
  - send:
      to: acp
      json: { jsonrpc: "2.0", id: 3, method: session/prompt, params: { sessionId: $session, prompt: [{ type: text, text: one }] } }
  - expect: { event: { frame: { json: { id: 3, result: { stopReason: end_turn } } } } }
  - repeat:
      times: 2
      steps:
        - kill: acp
        - start: acp
        - send: *initialize
        - moment: loading
        - send:
            to: acp
            json: { jsonrpc: "2.0", id: 4, method: session/load, params: { sessionId: $session, cwd: $root, mcpServers: [] } }
        - expect: { event: &loaded { frame: { json: { id: 4, result: $any } } } }
        - expect:
            events: [{ frame: { json: { params: { update: { content: $any } } } } }, *loaded]
            since: loading
            are:
              - json: { params: { update: { sessionUpdate: user_message_chunk, messageId: $absent, content: { text: one } } } }
              - json: { params: { update: { sessionUpdate: agent_message_chunk, messageId: $absent, content: { text: one } } } }
              - json: { id: 4 }
