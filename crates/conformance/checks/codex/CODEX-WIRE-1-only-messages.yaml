format: 1
id: CODEX-WIRE-1
summary: Every line on stdout is one message in UTF-8, in every check.
level: must
rests-on: 'The app-server README, "Protocol": newline-delimited JSON'
harm: A host drops the line and any reply that the noise is glued to, or gives up on the provider.
after: connected
everywhere: { violation: { rule: { $or: [json, utf-8, envelope] } } }
broken-by: { on: start, do: { raw: "Loading plugins...\n" } }
