format: 1
id: ACP-CANCEL-11
summary: 'After `$/cancel_request`, a prompt still gets its one response: a stop reason or error -32800.'
level: must
rests-on: ACP v1, Cancellation
harm: The request waits for ever, or a cancel is shown as a failure.
covers: [ACP-JSONRPC-007]
after: connected
broken-by:
  on: { reply-to: { method: session/prompt } }
  do: { patch: { result: null, error: { code: -32603, message: Aborted } } }
steps:
  - new-session
  - begin: { as: withdrawn, acts: [ stall, { say: Done } ] }
  - notify: { $/cancel_request: { requestId: $withdrawn } }
  # An agent may ignore the notification and finish the turn.
  - wait: 200ms
  - release
  - assert: { event: { reply: { id: withdrawn } }, is: { $or: [ { result: $stopped }, { error: { code: -32800 } } ] } }
