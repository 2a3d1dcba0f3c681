format: 1
id: OPENCODE2-INBOX-3
summary: A prompt with `resume` false waits in the inbox, and can be cancelled there.
level: must
rests-on: The OpenAPI document at /openapi.json, session.prompt and session.inbox.cancel
harm: A message that the user took back is sent all the same.
after: serving
broken-by:
  on: { host: { method: DELETE } }
  do: { answer: { status: 204 } }
steps:
  - new-session
  - prompt: { resume: false }
  - inbox: [{ id: "msg_${session}_a" }]
  - http: { delete: "/api/session/${session}/inbox/msg_${session}_a" }
    ok: { status: 204 }
  - inbox: { $len: 0 }
