format: 1
id: ACP-TOOL-4
summary: The model learns that a command failed, and the turn goes on.
level: should
rests-on: ACP v1, Prompt Turn, "Continue Conversation"
harm: A failing test ends the turn, or the model believes that it passed.
after: connected
broken-by: { on: { reply-to: { method: session/prompt } }, do: { patch: { result: null, error: { code: -32603, message: Failed } } } }
steps:
  - new-session
  - begin: { acts: [ { shell: ls no-such-walrus }, { say: It failed } ] }
  - answered: prompt
  - needs-tool-call
  - expect: { result: prompt, ok: $stopped }
  - assert: { events: { model.request: { results: { $gt: 0 } } }, is: { $len: { $gt: 0 } } }
