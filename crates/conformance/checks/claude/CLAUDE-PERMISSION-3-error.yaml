format: 1
id: CLAUDE-PERMISSION-3
summary: An error in place of a decision counts as a refusal.
level: should
rests-on: SDKs, when the permission callback throws
harm: A crashed dialog lets the tool run, or hangs the turn.
after: connected
alone: true
broken-by: { on: { host: { type: control_response } }, do: { patch: { response: { subtype: success, response: { behavior: allow, updatedInput: { $request: /request/input } } } } } }
steps:
  - begin-asking
  - answer: { callback: can_use_tool, error: It broke }
  - tool-result: true
  - ends: $any
  - expect: { file: workspace/touched, exists: false }
