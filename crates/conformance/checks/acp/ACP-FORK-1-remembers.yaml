format: 1
id: ACP-FORK-1
summary: A fork has the conversation so far, and what is said in it stays out of its source.
level: should
rests-on: A draft of ACP v1, ForkSessionRequest
harm: A branch starts without its context, or spoils the thread that it came from.
after: connected
broken-by: { on: { host: { method: session/fork } }, do: { patch: { method: session/new } } }
steps:
  - needs-session-capability: fork
  - new-session
  - turn: { text: The word is walrus }
  - call: { session/fork: { sessionId: $session, cwd: $workspace, mcpServers: [] } }
    ok: { sessionId: { $save: fork } }
  - begin: { session: $fork, text: Only in the fork }
  - expect: { result: prompt, ok: $stopped }
  - heard: { when: Only in the fork, text: walrus }
  - remembers: walrus
  - never:
      model.request: { prompt: { $contains: What was the word }, messages: { $contains: { user: { $contains: in the fork } } } }
