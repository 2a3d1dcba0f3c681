format: 1
id: ACP-TOOL-2
summary: A tool call is announced before it is updated.
level: should
rests-on: ACP v1, Tool Calls, "Creating"
harm: The host has nothing to apply the update to, so the user never sees the call.
after: plain-tour
broken-by: { on: { provider: { params: { update: { sessionUpdate: tool_call } } } }, do: drop }
steps:
  - needs-tool-call
  - for-each:
      events: { notice: { params: { update: { sessionUpdate: tool_call_update } } } }
      take: /params/update/toolCallId
      var: call
      steps:
        - assert:
            events:
              - { notice: { params: { update: { sessionUpdate: tool_call, toolCallId: $call } } } }
              - { callback: { params: { toolCall: { toolCallId: $call } } } }
            before: call
            is: { $len: { $gt: 0 } }
