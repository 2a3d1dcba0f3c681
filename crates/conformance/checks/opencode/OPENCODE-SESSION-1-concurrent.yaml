format: 1
id: OPENCODE-SESSION-1
summary: One session's turn finishes while another's waits, and an abort stops only its own session.
level: should
rests-on: Hosts that share one server among sessions
harm: One user's slow or stopped turn holds up or ends another's.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /abort } } }
  do: { answer: { status: 200, body: true } }
steps:
  - open
  - new-session: { as: other }
  - begin: { text: Wait here, acts: [stall, { say: Done }] }
  - begin: { session: $other, id: quick, text: Be quick }
  - answered: { session: $other, id: quick }
  - begin: { session: $other, id: slow, text: Wait too, acts: [stall] }
  - abort: { session: $other }
  - answered: { session: $other, id: slow, is: { error: $any } }
  - model: { go: true }
  - answered
