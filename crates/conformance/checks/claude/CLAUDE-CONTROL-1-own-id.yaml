format: 1
id: CLAUDE-CONTROL-1
summary: A control request is answered once, under its own id.
level: must
rests-on: The Agent SDK's reference, SDKControlRequest
harm: The SDK waits for a minute, and gives up.
after: connected
alone: true
broken-by: { on: { provider: { type: control_response } }, nth: 2, do: duplicate }
steps:
  - control: { id: "7", request: { subtype: set_permission_mode, mode: default }, is: $any }
  - turn: Say something
  - expect: { events: { frame: { json: { response: { request_id: "7" } } } }, count: 1 }
