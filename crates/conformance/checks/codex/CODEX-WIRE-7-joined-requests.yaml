format: 1
id: CODEX-WIRE-7
summary: Requests that arrive in one write are each answered.
level: must
rests-on: 'The app-server README, "Protocol": newline-delimited JSON'
harm: A host that does not wait between requests loses all but the first.
after: connected
broken-by: { on: { host: { id: second } }, do: drop }
steps:
  - send:
      to: provider
      raw: |
        {"id":"first","method":"thread/start","params":{}}
        {"id":"second","method":"thread/start","params":{}}
  - expect: { event: { frame: { stream: stdout, json: { id: first, result: $any } } } }
  - expect: { event: { frame: { stream: stdout, json: { id: second, result: $any } } } }
