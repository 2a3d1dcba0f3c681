format: 1
id: ACP-WIRE-1
summary: Every line on stdout is one JSON-RPC 2.0 message, in every check.
level: must
rests-on: ACP v1, Transports, "stdio"
harm: A host drops the line, and with it any response that the noise is glued to, or gives up on the agent.
covers: [ACP-TRANSPORT-001]
after: plain-tour
everywhere: { violation: { rule: { $or: [json, envelope] } } }
broken-by: { on: start, do: { raw: "Loading plugins...\n" } }
