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
  - model: { otherwise: stall }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Stop here } ] }, as: prompt }
  - require:
      event: [ { model.request: { prompt: { $contains: Stop here } } }, { reply: { id: prompt } } ]
      else: the agent runs one turn at a time
  - notify: { session/cancel: { sessionId: $session } }
  - wait: 300ms
  - release
  - expect: { result: kept-turn, ok: { stopReason: { $not: cancelled } } }
