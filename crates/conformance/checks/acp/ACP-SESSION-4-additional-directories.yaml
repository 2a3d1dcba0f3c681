format: 1
id: ACP-SESSION-4
summary: A session can be opened with additional directories where they are offered.
level: must
rests-on: ACP v1, Session Setup, "Additional Workspace Roots"
harm: A workspace with two roots cannot start a session.
covers: [ACP-ADDDIRS-001]
after: connected
broken-by: { on: { host: { method: session/new } }, do: { set: { /params/cwd: relative } } }
steps:
  - needs-session-capability: additionalDirectories
  - write: { file: second-root/file, text: "" }
  - call: { session/new: { cwd: $workspace, additionalDirectories: ["${root}/second-root"], mcpServers: [] } }
    ok: { sessionId: { $type: string } }
