format: 1
id: OPENCODE2-SESSION-1
summary: One session's turn finishes while another's waits, and an interrupt stops only its own session.
level: should
rests-on: Hosts that share one server among sessions
harm: One user's slow or stopped turn holds up or ends another's.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.interrupted } } }
  do: { set: { /event/type: session.execution.succeeded } }
steps:
  - open
  - new-session: { as: other }
  - begin: { text: Wait here, acts: [stall, { say: Done }] }
  - begin: { session: $other, id: quick, text: Be quick }
  - ended: { session: $other }
  - begin: { session: $other, id: slow, text: Wait too, acts: [stall] }
  - interrupt: { session: $other }
  - ended: { session: $other, as: session.execution.interrupted }
  - model: { go: true }
  - ended
