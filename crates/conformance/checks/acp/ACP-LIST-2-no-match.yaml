format: 1
id: ACP-LIST-2
summary: A folder with no sessions gives an empty list.
level: must
rests-on: ACP v1, Session List, "Listing Sessions"
harm: The history view fails, or shows other projects' threads.
covers: [ACP-LIST-002]
after: connected
broken-by: { on: { host: { method: session/list } }, do: { remove: /params/cwd } }
steps:
  - needs-session-capability: list
  - new-session
  - turn
  - write: { file: unused/file, text: "" }
  - call: { session/list: { cwd: "${root}/unused" } }
    ok: { sessions: [] }
