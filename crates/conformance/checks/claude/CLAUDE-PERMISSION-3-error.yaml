format: 1
id: CLAUDE-PERMISSION-3
summary: An error in place of a decision counts as a refusal.
level: must
rests-on: SDKs, when the permission callback throws
harm: A crashed dialog lets the tool run, or hangs the turn.
after: connected
alone: true
broken-by: { on: { host: { type: control_response } }, do: { patch: { response: { subtype: success, response: { behavior: allow, updatedInput: { $request: /request/input } } } } } }
steps:
  - begin-asking
  - send:
      to: provider
      json: { type: control_response, response: { subtype: error, request_id: "${asked.request_id}", error: It broke } }
  - tool-result: true
  - ends: $any
  - expect: { file: workspace/touched, exists: false }
