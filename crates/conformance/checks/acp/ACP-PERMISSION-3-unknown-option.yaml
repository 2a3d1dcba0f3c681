format: 1
id: ACP-PERMISSION-3
summary: An option that the agent never offered is no approval.
level: should
rests-on: A draft of ACP v1, Tool Calls
harm: A host's bug runs a command that nobody allowed.
covers: [ACP-PERM-002]
after: connected
broken-by:
  on: { answer-to: { method: session/request_permission } }
  do: { set: { /result/outcome/optionId: allow } }
steps:
  - begin-asking
  - answer: { callback: session/request_permission, result: { outcome: { outcome: selected, optionId: never-offered } } }
  - expect: { result: prompt }
  - expect: { file: workspace/touched, exists: false }
