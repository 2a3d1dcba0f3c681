# The fake ACP agent appends to a session's file. An agent that started earlier can put an older copy in its place.
format: 1
id: REG-fakes-1
summary: An agent's next turn stores its whole history, though another agent replaced or deleted the file.
sweep:
  method: [session/load, session/delete]
given:
  scripts: { acp: { otherwise: echo } }
steps:
  - start: { program: acp, as: first }
  - send: { to: first, json: &initialize { jsonrpc: "2.0", id: 1, method: initialize, params: { protocolVersion: 1 } } }
  - send: { to: first, json: { jsonrpc: "2.0", id: 2, method: session/new, params: { cwd: $root, mcpServers: [] } } }
  - expect: { event: { frame: { json: { id: 2, result: { sessionId: { $save: session } } } } } }
  - start: { program: acp, as: second }
  - send: { to: second, json: *initialize }
  - expect: { event: { frame: { json: { id: 1, result: $any } }, by: second } }
  - send:
      to: first
      json: { jsonrpc: "2.0", id: 3, method: session/prompt, params: { sessionId: $session, prompt: [{ type: text, text: one }] } }
  - expect: { event: { frame: { json: { id: 3, result: $any } } } }
  - send:
      to: second
      json: { jsonrpc: "2.0", id: 4, method: $method, params: &stored { sessionId: $session, cwd: $root, mcpServers: [] } }
  - expect: { event: { frame: { json: { id: 4, result: $any } } } }
  - send:
      to: first
      json: { jsonrpc: "2.0", id: 5, method: session/prompt, params: { sessionId: $session, prompt: [{ type: text, text: two }] } }
  - expect: { event: { frame: { json: { id: 5, result: $any } } } }
  - start: { program: acp, as: third }
  - send: { to: third, json: *initialize }
  - send: { to: third, json: { jsonrpc: "2.0", id: 6, method: session/load, params: *stored } }
  - expect: { event: { frame: { json: { id: 6, result: $any } } } }
  - expect:
      events: { frame: { json: { params: { update: { sessionUpdate: user_message_chunk } } } }, by: third }
      are:
        - json: { params: { update: { content: { text: one } } } }
        - json: { params: { update: { content: { text: two } } } }
