format: 1
id: ACP-CANCEL-9
summary: A cancel ends the request to the model.
level: should
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: The user pays for tokens that nobody reads.
after: connected
broken-by: { on: { host: { method: session/cancel } }, do: drop }
steps:
  - cancel-while-streaming
  - expect: { event: { model.abandoned: { prompt: { $contains: Count slowly } } } }
