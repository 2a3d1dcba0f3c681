format: 1
id: OPENCODE2-MODEL-1
summary: A request that the model refuses ends the execution as failed.
level: should
rests-on: Hosts that tell the user why there is no answer
harm: The session stays busy for good, or the failure looks like an empty answer.
after: serving
broken-by:
  on: { provider: { event: { type: session.execution.failed } } }
  do: { set: { /event/type: session.execution.succeeded } }
steps:
  - open
  - begin: { acts: [{ fail: 400 }] }
  - ended: { as: session.execution.failed }
  - history: { $contains: { type: assistant, error: { message: $any } } }
