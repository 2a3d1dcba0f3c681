format: 1
id: ACP-OPTIONS-1
summary: '`session/options` succeeds where it is offered.'
level: should
rests-on: A draft of ACP v1, Session Config Options
harm: A host cannot offer a model before the first session.
covers: [ACP-OPTIONS-001]
after: connected
broken-by: { on: { host: { method: session/options } }, do: { remove: /params/cwd } }
steps:
  - needs-session-capability: options
  - call: { session/options: { cwd: $workspace } }
    ok: { $type: object }
