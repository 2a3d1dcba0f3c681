format: 1
id: ACP-ERROR-3
summary: A prompt for a session that does not exist gets an error.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: After a restart, a host with a stale id waits for ever or believes that the turn ran.
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  do: { patch: { error: null, result: { stopReason: end_turn } } }
steps:
  - call: { session/prompt: { sessionId: $unknown, prompt: [ { type: text, text: Anyone there } ] } }
    error: { code: { $type: number } }
