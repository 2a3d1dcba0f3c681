format: 1
id: ACP-WIRE-4
summary: Each response answers one open request, with a result or an error but not both, in every check.
level: must
rests-on: JSON-RPC 2.0, section 5
harm: A host resolves the wrong request, or treats a failure as a success.
covers: [ACP-JSONRPC-002]
after: plain-tour
everywhere: { violation: { rule: response } }
broken-by: { on: { reply-to: { method: session/new } }, do: duplicate }
