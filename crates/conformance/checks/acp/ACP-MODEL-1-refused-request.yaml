format: 1
id: ACP-MODEL-1
summary: When the model refuses the request, the turn fails with an error, and the next one works.
level: should
rests-on: Hosts that tell a failed turn from a finished one by the response
harm: The user sees a finished turn with no reply, or the thread is lost.
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  do: { patch: { error: null, result: { stopReason: end_turn } } }
steps:
  - new-session
  - begin: { acts: [ { fail: 400 } ] }
  - allow-backoff
  - expect: { result: prompt, error: { code: { $type: number } } }
  - model: { otherwise: { say: Back again } }
  - turn: { text: Try again }
