format: 1
id: ACP-WIRE-5
summary: A response carries its request's id with the same type and value.
level: must
rests-on: JSON-RPC 2.0, section 5
harm: The host cannot match the response, and the request waits for ever.
covers: [ACP-JSONRPC-001]
after: connected
broken-by: { on: { reply-to: { id: "7001" } }, do: { patch: { id: 7001 } } }
steps:
  - for-each:
      value: [0, 4294967297, "7001", "a b/é"]
      var: id
      steps:
        - moment: sent
        - send:
            to: provider
            json: { jsonrpc: "2.0", id: $id, method: session/new, params: { cwd: $workspace, mcpServers: [] } }
        - assert:
            event: { frame: { stream: stdout, json: { id: $any, method: $absent } } }
            since: sent
            is: { json: { id: $id } }
