format: 1
id: OPENCODE-TURN-3
summary: The deltas join to the model's text, and so does the finished part.
level: must
rests-on: The OpenAPI document at /doc, message.part.delta and message.part.updated
harm: The user reads text with holes in it.
after: serving
vars: { text: "né 😀\n\ndata: x\u2028end" }
broken-by:
  on: { provider: { event: { type: message.part.delta } } }
  do: drop
  nth: 2
steps:
  - open
  - begin: { acts: [{ stream: { text: $text, chunk: 3, every: 5ms } }] }
  - idle
  - assert:
      events: { notice: { method: message.part.delta, params: { properties: { sessionID: $session } } } }
      take: /params/properties/delta
      join: true
      # A part may have no deltas at all.
      is: { $or: [$text, ""] }
  - expect: { event: { notice: { params: { properties: { part: { text: $text, time: { end: $any } } } } } } }
