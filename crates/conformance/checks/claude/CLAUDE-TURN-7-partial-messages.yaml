format: 1
id: CLAUDE-TURN-7
summary: With `--include-partial-messages`, the deltas add up to the reply.
level: must
rests-on: The Agent SDK's reference, SDKPartialAssistantMessage
harm: The streamed text has holes.
alone: true
broken-by: { on: { provider: { event: { type: content_block_delta } } }, nth: 2, do: drop }
steps:
  - connect: { args: [--include-partial-messages] }
  - begin: { acts: [{ stream: { text: one two three, chunk: 4 } }] }
  - ends: "${succeeded}"
  - assert:
      events: { frame: { json: { type: stream_event, event: { delta: { type: text_delta } } } } }
      take: /json/event/delta/text
      join: true
      is: one two three
