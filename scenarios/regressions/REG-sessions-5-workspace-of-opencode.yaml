# OpenCode goes on in the folder where a session began. The proxy listened in the new one, so no turn ever ended.
format: 1
id: REG-sessions-5
summary: A session of OpenCode's is not moved to another workspace, and goes on where it is.
given:
  files: { one/notes.txt: "", two/notes.txt: "" }
steps:
  - open-session: { session: s, workspace: one }
  - open-session: { session: s, workspace: two }
    error: { code: conflict }
  - open-session: { session: s, workspace: one/ }
  - prompt: { session: s, text: Hello }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
