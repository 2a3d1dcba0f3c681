format: 1
id: ACP-CANCEL-7
summary: A cancel that comes after its turn has ended does not touch the next turn.
level: must
rests-on: 'ACP v1, Prompt Turn, "Stop Reasons": `cancelled` is for a turn that the client cancels'
harm: A Stop that loses the race with the reply swallows the user's next message.
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  after: { host: { method: session/cancel } }
  do: { patch: { result: { stopReason: cancelled } } }
steps:
  - new-session
  - turn
  - notify: { session/cancel: { sessionId: $session } }
  - wait: 200ms
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Next } ] } }
    ok: { stopReason: { $not: cancelled } }
