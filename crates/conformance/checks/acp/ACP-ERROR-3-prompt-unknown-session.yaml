format: 1
id: ACP-ERROR-3
summary: A prompt for a session that does not exist gets a response.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: After a restart, a host with a stale id waits for ever, or loses its other sessions.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { exit: 1 } }
steps:
  - call: { session/prompt: { sessionId: $unknown, prompt: [ { type: text, text: Anyone there } ] }, as: prompt }
  - answered: prompt
