format: 1
id: ACP-TURN-2
summary: What the model streams reaches the client whole, in order and once.
level: must
rests-on: ACP v1, Prompt Turn, "Agent Reports Output"
harm: The user sees a reply with pieces missing, doubled or garbled.
after: connected
broken-by: { on: { provider: { params: { update: { sessionUpdate: agent_message_chunk } } } }, nth: 3, do: duplicate }
steps:
  - new-session
  - begin: { acts: [ { stream: { text: "Grüße, 世界 🌍 \"quoted\" \\ and\na second line.", chunk: 3 } } ] }
  - expect: { result: prompt, ok: { stopReason: end_turn } }
  # Whether updates may follow the response is disputed, so late ones count.
  - wait: 100ms
  - said: { is: { $contains: "Grüße, 世界 🌍 \"quoted\" \\ and\na second line." } }
  - said: { is: { $not: { $glob: "*second line.*second line.*" } } }
