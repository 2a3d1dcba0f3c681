format: 1
id: ACP-CHILD-11
summary: A child that offers to be cancelled confirms the cancel.
level: should
rests-on: A draft of ACP v1, Subagents
harm: The child shows as running for good.
covers: [ACP-SUBAGENT-016]
after: full-tour
broken-by:
  on: { provider: { params: { update: { state: { stopReason: cancelled } } } } }
  do: { set: { /params/update/state/stopReason: end_turn } }
steps:
  - cancel-a-child
  - assert:
      event: { notice: { params: { update: { sessionId: $child, state: { state: { $or: [idle, unknown] } } } } } }
      take: /params/update/state
      is: { $or: [ { stopReason: cancelled }, { state: unknown } ] }
