format: 1
id: ACP-PERMISSION-2
summary: A tool call that the user rejects is not carried out, and the turn ends.
level: should
rests-on: ACP v1, Tool Calls, "Permission Options"
harm: The agent does what the user forbade.
covers: [ACP-PERM-001]
after: connected
broken-by:
  on: { answer-to: { method: session/request_permission } }
  do: { set: { /result/outcome/optionId: allow } }
steps:
  - begin-asking
  - needs-option: reject
  - choose: reject_always
  - choose: reject_once
  - expect: { result: prompt, ok: $stopped }
  - expect: { file: workspace/touched, exists: false }
