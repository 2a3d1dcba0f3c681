format: 1
id: OPENCODE-ABORT-1
summary: An abort marks the assistant message as aborted and reports idle.
level: must
rests-on: The OpenAPI document at /doc, session.abort and MessageAbortedError
harm: A stopped reply is shown as complete, or the session stays busy.
after: serving
broken-by:
  on: { provider: { event: { type: message.updated, properties: { info: { error: $any } } } } }
  do: { remove: /event/properties/info/error }
steps:
  - open
  - begin: { acts: [{ say: Half a }, stall] }
  - require:
      event: { notice: { method: message.part.delta, params: { properties: { sessionID: $session } } } }
      else: the server does not stream
  - abort
  - answered: { is: { error: { name: MessageAbortedError } } }
  - idle
