format: 1
id: CLAUDE-TURN-4
summary: The second turn gives the model the first.
level: must
rests-on: Hosts that keep one process for a conversation
harm: The agent forgets what the user has just said.
after: connected
alone: true
broken-by: { on: { host: { type: user } }, nth: 1, do: { set: { /message/content: Nothing } } }
steps:
  - turn: The word is walrus
  - remembers: walrus
