format: 1
id: CLAUDE-PERMISSION-1
summary: An allowed tool call gets a result under its own id, and the turn goes on.
level: must
rests-on: The Agent SDK's reference, `canUseTool` and SDKUserMessage
harm: The user says yes and nothing happens.
after: connected
alone: true
broken-by: { on: { host: { type: control_response } }, do: { set: { /response/response: { behavior: deny, message: No } } } }
steps:
  - begin-asking
  - decide: { behavior: allow, updatedInput: $input }
  - tool-result: { $or: [false, $absent] }
  - ends: { result: Done }
