format: 1
id: CODEX-INIT-3
summary: A second `initialize` is answered, and the connection stays usable.
level: must
rests-on: 'JSON-RPC 2.0, section 5: every request gets a response'
harm: A host that retries a slow handshake loses the provider.
after: connected
broken-by: { on: { host: { method: initialize } }, nth: 2, do: { exit: 1 } }
steps:
  - call: { initialize: { clientInfo: { name: sessim, version: "1" } }, as: again }
  - expect: { result: again }
  - new-thread
