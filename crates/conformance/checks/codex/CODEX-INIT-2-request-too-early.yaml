format: 1
id: CODEX-INIT-2
summary: A request ahead of `initialize` is refused, and the handshake still works.
level: should
rests-on: The app-server README, "Initialization"
harm: A host that is early by one frame waits for ever.
alone: true
broken-by: { on: { host: { method: thread/start } }, do: drop }
steps:
  - launch
  - call: { thread/start: { cwd: $workspace } }
    error: $any
  - call: { initialize: { clientInfo: { name: sessim, version: "1" } } }
