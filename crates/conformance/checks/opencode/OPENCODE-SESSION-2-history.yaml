format: 1
id: OPENCODE-SESSION-2
summary: The history holds the prompt and its answer, and `limit` limits it.
level: must
rests-on: The OpenAPI document at /doc, session.messages
harm: A host that catches up after a gap misses the answer, or sends the prompt again.
after: serving
broken-by:
  on: { reply-to: { method: GET, path: { $ends: /message } } }
  do: { remove: /body/0 }
steps:
  - open
  - begin: { acts: [{ say: The answer }] }
  - idle
  - history: { $contains: { info: { id: "msg_${session}_a", role: user }, parts: { $contains: { text: Do as scripted } } } }
  - history: { $contains: { info: { parentID: "msg_${session}_a" }, parts: { $contains: { text: The answer } } } }
  - http: { get: "/session/${session}/message?limit=1" }
    ok: { body: { $len: 1 } }
