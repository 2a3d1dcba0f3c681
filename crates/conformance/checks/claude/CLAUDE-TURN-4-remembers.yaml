format: 1
id: CLAUDE-TURN-4
summary: The second turn gives the model the first.
level: must
rests-on: The Agent SDK's reference, `streamInput`, for conversations of several turns
harm: The agent forgets what the user has just said.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, nth: 1, do: { set: { /message/content: Nothing } } }
steps:
  - turn: The word is walrus
  - remembers: walrus
