format: 1
id: OPENCODE2-TURN-3
summary: The deltas join to the model's text, and so does the finished text.
level: should
rests-on: Hosts that show a reply as it streams
harm: The user reads text with holes in it.
after: serving
vars: { text: "né 😀\n\ndata: x\u2028end" }
broken-by:
  on: { provider: { event: { type: session.text.delta } } }
  do: drop
  nth: 1
steps:
  - open
  - begin: { acts: [{ stream: { text: $text, chunk: 3, every: 5ms } }] }
  - ended
  - assert:
      events: { notice: { method: session.text.delta, params: { data: { sessionID: $session } } } }
      take: /params/data/delta
      join: true
      is: $text
  - expect: { event: { notice: { method: session.text.ended, params: { data: { text: $text } } } } }
