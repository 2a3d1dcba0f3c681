format: 1
id: CLAUDE-PERMISSION-2
summary: A denied tool call is not carried out, and the result lists it.
level: must
rests-on: The Agent SDK's reference, `canUseTool` and `permission_denials`
harm: The agent does what the user forbade.
after: connected
alone: true
broken-by: { on: { host: { type: control_response } }, do: { set: { /response/response: { behavior: allow, updatedInput: { $request: /request/input } } } } }
steps:
  - begin-asking
  - decide: { behavior: deny, message: Not now }
  - tool-result: true
  - ends: { permission_denials: { $contains: { tool_use_id: "${asked.request.tool_use_id}" } } }
  - expect: { file: workspace/touched, exists: false }
