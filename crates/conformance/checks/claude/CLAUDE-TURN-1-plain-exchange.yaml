format: 1
id: CLAUDE-TURN-1
summary: A prompt gets a result that says it succeeded.
level: must
rests-on: The Agent SDK's reference, SDKUserMessage and SDKResultMessage
harm: No turn ever ends well.
after: connected
alone: true
broken-by: { on: { provider: { type: result } }, do: { patch: { is_error: true } } }
steps:
  - turn: Say something
