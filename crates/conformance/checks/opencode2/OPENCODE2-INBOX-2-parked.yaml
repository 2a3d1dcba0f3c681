format: 1
id: OPENCODE2-INBOX-2
summary: A queued prompt stays in the inbox after an interrupt.
level: must
rests-on: The OpenAPI document at /openapi.json, session.interrupt and session.inbox.list
harm: Stop throws away what the user typed meanwhile.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /inbox } } }
  do: { set: { /body/data: [] } }
steps:
  - open
  - begin: { acts: [stall] }
  - prompt: { id: b, text: And another thing, delivery: queue }
  - interrupt
  - ended: { as: session.execution.interrupted }
  - inbox: [{ id: "msg_${session}_b" }]
