format: 1
id: ACP-TURN-3
summary: Every update of a turn names the session that was prompted.
level: must
rests-on: ACP v1, Prompt Turn
harm: The host cannot place the update and drops it.
covers: [ACP-PROMPT-002]
after: plain-tour
broken-by:
  on: { provider: { params: { update: { sessionUpdate: agent_message_chunk } } } }
  do: { set: { /params/sessionId: other } }
steps:
  - never: { notice: { method: session/update, params: { sessionId: { $not: $session } } } }
