format: 1
id: ACP-WIRE-2
summary: Stdout is UTF-8, in every check.
level: must
rests-on: ACP v1, Transports
harm: A strict decoder throws, and a lenient one shows the user replacement characters.
covers: [ACP-TRANSPORT-002]
after: plain-tour
everywhere: { violation: { rule: utf-8 } }
broken-by: { on: start, do: { raw: { $hex: 7b226d223a22ff227d0a } } }
