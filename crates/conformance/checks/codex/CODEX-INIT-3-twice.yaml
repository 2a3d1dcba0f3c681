format: 1
id: CODEX-INIT-3
summary: A second `initialize` is answered, and the connection stays usable.
level: must
rests-on: The app-server README, "Initialization"
harm: A host that retries a slow handshake loses the provider.
after: connected
broken-by: { on: { host: { method: initialize } }, nth: 2, do: { exit: 1 } }
steps:
  - call: { initialize: { clientInfo: { name: sessim, version: "1" } }, as: again }
  - answered: again
  - new-thread
