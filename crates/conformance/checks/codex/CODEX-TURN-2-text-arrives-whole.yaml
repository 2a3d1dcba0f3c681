format: 1
id: CODEX-TURN-2
summary: What the model streams reaches the host in order and once, and the completed item repeats it.
level: must
rests-on: 'The app-server README, "agentMessage": the deltas join to the reply'
harm: The user sees a reply with pieces missing, doubled or garbled.
after: connected
vars: { text: "Grüße, 世界 🌍 \"quoted\" \\ and\na second line." }
broken-by: { on: { provider: { method: item/agentMessage/delta } }, nth: 3, do: duplicate }
steps:
  - new-thread
  - begin: { acts: [ { stream: { text: $text, chunk: 3 } } ] }
  - ends
  - assert:
      events: { notice: { method: item/agentMessage/delta, params: { turnId: $turn } } }
      take: /params/delta
      join: true
      # An item may have no deltas at all.
      is: { $or: [ $text, "" ] }
  - expect: { event: { notice: { method: item/completed, params: { turnId: $turn, item: { type: agentMessage, text: $text } } } } }
