format: 1
id: ACP-ARCHIVE-4
summary: An archive filter that the agent does not know gets error -32602.
level: should
rests-on: A draft of ACP v1, Session List
harm: A newer host shows the wrong list as if it were the right one.
covers: [ACP-ARCHIVE-004]
after: connected
broken-by: { on: { host: { method: session/list } }, do: { remove: /params/archived } }
steps:
  - needs-session-capability: archive
  - needs-session-capability: list
  - call: { session/list: { archived: _sessim } }
    error: { code: -32602 }
