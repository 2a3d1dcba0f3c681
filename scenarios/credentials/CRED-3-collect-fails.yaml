# A failed collect returned early, which left the bridge open and the workspace in the sandbox.
format: 1
id: CRED-3
summary: After collect fails, the bridge is still stopped and the workspace restored.
like: CRED-1
steps:
  - fault: { by: sandbox, before: { file-read: "*/instructions/AGENTS.md" }, do: { error: EIO } }
  - run: { sandbox: box, instructions: rules, bridge: true }
    error: { code: collect-failed }
  - expect:
      events: { sandbox.call: { op: { $or: [download, bridge-stop] } } }
      are: [{ path: instructions, error: io }, { op: bridge-stop, error: null }, { path: workspace, error: null }]
