format: 1
id: OPENCODE-SESSION-2
summary: The history holds the prompt and then its answer, and `limit` keeps the newest.
level: must
rests-on: The OpenAPI document at /doc, session.messages
harm: A host that catches up after a gap misses the answer, or sends the prompt again.
after: serving
broken-by:
  on: { host: { method: GET, path: { $ends: /message } } }
  do: { set: { /query: "" } }
steps:
  - open
  - begin: { acts: [{ say: The answer }] }
  - idle
  - history:
      - { info: { id: "msg_${session}_a", role: user }, parts: [{ text: Do as scripted }] }
      - { info: { parentID: "msg_${session}_a" }, parts: { $contains: { text: The answer } } }
  - http: { get: "/session/${session}/message?limit=1" }
    ok: { body: [{ info: { role: assistant } }] }
