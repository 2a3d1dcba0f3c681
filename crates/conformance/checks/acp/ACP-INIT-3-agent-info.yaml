format: 1
id: ACP-INIT-3
summary: The agent gives its name and version.
level: should
rests-on: ACP v1, Initialization, "Implementation Information"
harm: A host cannot say which agent failed, or work round one version's bug.
covers: [ACP-INIT-004]
after: connected
broken-by: { on: { reply-to: { method: initialize } }, do: { remove: /result/agentInfo } }
steps:
  - assert: { value: $agent, is: { agentInfo: { name: { $type: string }, version: { $type: string } } } }
