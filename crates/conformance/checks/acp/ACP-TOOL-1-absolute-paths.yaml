format: 1
id: ACP-TOOL-1
summary: Paths in tool calls and diffs are absolute.
level: must
rests-on: ACP v1, Overview, "Argument requirements"
harm: The host opens the wrong file, or none, when it follows the agent.
covers: [ACP-PROMPT-004]
after: plain-tour
broken-by:
  on: { provider: { params: { update: { locations: $any } } } }
  do: { set: { /params/update/locations/0/path: written.txt } }
steps:
  - needs-tool-call
  - never: { notice: { params: { update: { locations: { $contains: { path: { $not: $absolute } } } } } } }
  - never: { notice: { params: { update: { content: { $contains: { type: diff, path: { $not: $absolute } } } } } } }
