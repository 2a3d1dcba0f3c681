format: 1
id: ACP-TOOL-3
summary: Every announced tool call is reported as completed or failed.
level: should
rests-on: ACP v1, Tool Calls, "Status"
harm: The call shows as running for good.
after: plain-tour
broken-by: { on: { provider: { params: { update: { status: completed } } } }, do: drop }
steps:
  - needs-tool-call
  - for-each:
      events: { notice: { params: { update: { sessionUpdate: tool_call } } } }
      before: live-ended
      take: /params/update/toolCallId
      var: call
      steps:
        - assert:
            events: { notice: { params: { update: { toolCallId: $call } } } }
            before: live-ended
            take: /params/update/status
            is: { $contains: { $or: [completed, failed] } }
