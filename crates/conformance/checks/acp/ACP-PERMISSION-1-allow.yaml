format: 1
id: ACP-PERMISSION-1
summary: A tool call that the user allows is carried out, and not before.
level: should
rests-on: ACP v1, Prompt Turn, "Tool Invocation and Status Reporting"
harm: The user's choice has no effect.
after: connected
broken-by:
  on: { answer-to: { method: session/request_permission } }
  do: { set: { /result/outcome/optionId: reject } }
steps:
  - begin-asking
  - assert: { value: $asked, is: { sessionId: $session } }
  - expect: { file: workspace/touched, exists: false }
  - needs-option: allow
  - allow-everything
  - expect: { result: prompt, ok: $stopped }
  - when:
      events: { model.request: { results: { $gt: 0 } } }
      is: { $last: { tools: { $save: offered }, messages: { $contains: { call: { name: { $save: called } } } } } }
      steps:
        - require:
            value: $offered
            is: { $contains: $called }
            else: the agent has no tool `${called}`; name one of its tools as `shell` or `permission` in a profile
  - expect: { file: workspace/touched }
