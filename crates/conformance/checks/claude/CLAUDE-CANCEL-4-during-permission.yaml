format: 1
id: CLAUDE-CANCEL-4
summary: An interrupt withdraws an open permission request, and the turn ends.
level: should
rests-on: The Agent SDK's reference, SDKControlCancelRequest
harm: A dead question stays on the screen.
after: connected
alone: true
broken-by: { on: { provider: { type: control_cancel_request } }, do: drop }
steps:
  - begin-asking
  - interrupt
  - ends: $any
  - expect: { events: { frame: { json: { type: control_cancel_request, request_id: "${asked.request_id}" } } }, count: 1 }
