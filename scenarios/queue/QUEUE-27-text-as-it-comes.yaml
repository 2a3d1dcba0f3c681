# The whole text follows its pieces, so a proxy that misplaces them still ends with the right answer, late.
format: 1
id: QUEUE-27
summary: Each piece of a streamed answer reaches the caller once, in order, as it comes.
given:
  scripts: { opencode: { otherwise: [{ stream: { text: one two six, chunk: 4, every: 1s } }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: count }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect:
      events: { notice: { method: turn/text } }
      are:
        - notice: { params: { text: "one " } }
        - notice: { params: { text: "two " } }
        - notice: { params: { text: six } }
