format: 1
id: ACP-WIRE-11
summary: Two requests in one write are both answered.
level: must
rests-on: 'ACP v1, Transports: messages end at a newline'
harm: The second of two quick requests is lost.
after: connected
broken-by: { on: { host: { id: second } }, do: drop }
steps:
  - send:
      to: provider
      raw: |
        {"jsonrpc":"2.0","id":"first","method":"session/new","params":{"cwd":"${workspace}","mcpServers":[]}}
        {"jsonrpc":"2.0","id":"second","method":"session/new","params":{"cwd":"${workspace}","mcpServers":[]}}
  - expect: { event: { frame: { stream: stdout, json: { id: first, result: $any } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: second, result: $any } } } }
