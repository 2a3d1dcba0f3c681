format: 1
id: ACP-CANCEL-10
summary: A cancel leaves another session's turn alone.
level: must
rests-on: 'ACP v1, Prompt Turn, "Cancellation": a cancel names one session'
harm: Stop in one thread stops them all.
after: connected
broken-by:
  on: { provider: { result: { stopReason: end_turn } } }
  do: { patch: { result: { stopReason: cancelled } } }
steps:
  - new-session: { as: kept }
  - new-session
  - begin: { as: kept-turn, session: $kept, text: Keep going, acts: [ stall, { say: Done } ] }
  - begin: { acts: [stall] }
  - notify: { session/cancel: { sessionId: $session } }
  - expect: { result: prompt }
  - model: { go: true }
  - expect: { result: kept-turn, ok: { stopReason: end_turn } }
