format: 1
id: ACP-SESSION-5
summary: One session finishes a turn while another's is stalled, and each gets its own text.
level: should
rests-on: Hosts that show several threads on one agent process
harm: One slow thread blocks the others, or its text lands in the wrong one.
after: connected
broken-by:
  on: { provider: { params: { update: { content: { text: for the quick one } } } } }
  do: { set: { /params/sessionId: other } }
steps:
  - new-session: { as: slow }
  - new-session: { as: quick }
  - begin: { as: slow-turn, session: $slow, text: Be slow, acts: [ stall, { say: for the slow one } ] }
  - model: { turns: [ { when: Be quick, do: { say: for the quick one } } ], otherwise: { say: for the slow one } }
  - turn: { session: $quick, text: Be quick }
  - model: { go: true }
  - expect: { result: slow-turn, ok: { stopReason: end_turn } }
  - said: { session: $quick, is: { $and: [ { $contains: for the quick one }, { $not: { $contains: slow one } } ] } }
  - said: { session: $slow, is: { $and: [ { $contains: for the slow one }, { $not: { $contains: quick one } } ] } }
