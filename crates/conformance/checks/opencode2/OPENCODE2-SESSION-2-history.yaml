format: 1
id: OPENCODE2-SESSION-2
summary: The history holds the prompt and then its answer, and a cursor leads from one to the other.
level: must
rests-on: The OpenAPI document at /openapi.json, session.message.list
harm: A host that catches up after a gap misses the answer, or sends the prompt again.
after: serving
broken-by:
  on: { host: { method: GET, path: { $ends: /message } } }
  do: { set: { /query: "order=asc&limit=1" } }
steps:
  - open
  - begin: { acts: [{ say: The answer }] }
  - ended
  - http: { get: "/api/session/${session}/message?order=asc&limit=1" }
    ok: { body: { data: [{ id: "msg_${session}_a", text: Do as scripted }], cursor: { next: { $save: cursor } } } }
  - http: { get: "/api/session/${session}/message?cursor=${cursor}" }
    ok: { body: { data: { $contains: { type: assistant, content: { $contains: { text: The answer } } } } } }
