format: 1
id: ACP-CHILD-12
summary: Cancelling a child does not cancel its parent.
level: should
rests-on: A draft of ACP v1, Subagents
harm: Stopping one helper stops the whole turn.
covers: [ACP-SUBAGENT-017]
after: full-tour
broken-by:
  on: { reply-to: { method: session/prompt } }
  after: { host: { method: session/cancel } }
  do: { patch: { result: { stopReason: cancelled } } }
steps:
  - cancel-a-child
  - never: { event: { reply: { id: prompt, result: { stopReason: cancelled } } }, for: 300ms }
