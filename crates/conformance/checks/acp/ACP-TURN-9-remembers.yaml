format: 1
id: ACP-TURN-9
summary: The second turn gives the model the first.
level: must
rests-on: 'ACP v1, Prompt Turn: a prompt builds on the context of earlier turns'
harm: The agent forgets what the user has just said.
after: connected
broken-by: { on: { host: { method: session/prompt } }, nth: 1, do: { set: { /params/prompt/0/text: Nothing } } }
steps:
  - new-session
  - turn: { text: The word is walrus }
  - remembers: walrus
