format: 1
id: CLAUDE-CANCEL-3
summary: An interrupt ends the request to the model.
level: should
rests-on: Hosts with a Stop button
harm: The user pays for tokens that nobody reads.
after: connected
alone: true
broken-by: { on: { host: { request: { subtype: interrupt } } }, do: { answer: { type: control_response, response: { subtype: success, request_id: stop } } } }
steps:
  - begin: { text: Count slowly, acts: [{ say: One }, stall] }
  - interrupt
  - expect: { event: { model.abandoned: { prompt: { $contains: Count slowly } } } }
