format: 1
id: OPENCODE-QUEUE-2
summary: A queued prompt that is sent again after an abort, with the same ids, is held once and answered.
level: should
rests-on: Hosts that interrupt a turn to deliver a queued message
harm: The model gets the message twice.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt_async } } }
  do: { remove: /body/parts/0/id }
steps:
  - open
  - begin: { acts: [stall] }
  - prompt: { id: b, text: And another thing }
  - wait: 300ms
  - abort
  - answered: { is: { error: $any } }
  - begin: { id: b, text: And another thing }
  - answered: { id: b }
  - history: { $contains: { info: { id: "msg_${session}_b" }, parts: [{ text: And another thing }] } }
