format: 1
id: OPENCODE-SESSION-5
summary: Deleting a session deletes its children.
level: should
rests-on: Hosts that delete a thread and expect its subagents to go with it
harm: Sessions pile up that no thread leads to.
after: serving
broken-by:
  on: { host: { method: DELETE } }
  do: { answer: { status: 200, body: true } }
steps:
  - new-session
  - http: { post: /session, json: { parentID: $session } }
    ok: { body: { id: { $save: child }, parentID: $session } }
  - http: { delete: "/session/${session}" }
    ok: { status: 200 }
  - http: { get: "/session/${child}" }
    ok: { status: 404 }
