format: 1
id: ACP-CANCEL-8
summary: After a cancel, sent twice, the session runs another turn.
level: must
rests-on: 'ACP v1, Prompt Turn: once a turn completes, the client may send another prompt'
harm: Stop ruins the thread.
after: connected
broken-by: { on: { host: { method: session/prompt } }, nth: 2, do: { set: { /params/sessionId: gone } } }
steps:
  - new-session
  - begin: { acts: [stall] }
  - notify: { session/cancel: { sessionId: $session } }
  - notify: { session/cancel: { sessionId: $session } }
  - expect: { result: prompt }
  - wait: 200ms
  - model: { otherwise: { say: Still here } }
  - call: { session/prompt: { sessionId: $session, prompt: [ { type: text, text: Next } ] } }
    ok: { stopReason: { $not: cancelled } }
