format: 1
id: OPENCODE2-ATTACH-3
summary: A file that is gone costs at most its own turn.
level: should
rests-on: Hosts whose user attaches a file and then renames it
harm: One stale attachment ruins the thread.
after: serving
broken-by:
  on: { host: { method: POST, body: { text: Go on } } }
  do: { answer: { status: 500, body: {} } }
steps:
  - open
  - http:
      post: /api/session/${session}/prompt
      json: { text: Look at that, files: [{ uri: "file://${workspace}/gone.txt" }] }
    ok: { status: { $save: status } }
  - when: { value: $status, is: 200, steps: [{ ended: { as: $any } }] }
  - prompt: { text: Go on }
  - ended
