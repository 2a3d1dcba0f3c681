format: 1
id: CODEX-WIRE-3
summary: Each reply answers one open request, with a result or an error, in every check.
level: must
rests-on: JSON-RPC 2.0, section 5
harm: A host resolves the wrong request, or takes a failure for a success.
after: connected
everywhere: { violation: { rule: response } }
broken-by: { on: { reply-to: { method: thread/start } }, do: duplicate }
steps:
  - new-thread
  - whole-turn
