format: 1
id: ACP-WIRE-9
summary: A custom request gets a response of some kind.
level: must
rests-on: ACP v1, Extensibility, "Custom Requests"
harm: A host that probes for an extension waits for ever.
covers: [ACP-EXT-001]
after: connected
broken-by: { on: { host: { method: _sessim/probe } }, do: drop }
steps:
  - call: { _sessim/probe: {}, as: probe }
  - answered: probe
