format: 1
id: CODEX-ERROR-5
summary: A turn with a setting that does not exist is refused, and the thread goes on.
level: should
rests-on: Hosts that remember a setting that the provider has since dropped
harm: One stale preference ruins the thread.
after: connected
broken-by: { on: { host: { params: { approvalPolicy: $any } } }, do: { exit: 1 } }
steps:
  - new-thread
  - call: { turn/start: { threadId: $thread, input: [ { type: text, text: Hello } ], approvalPolicy: sessim } }
    error: { code: { $type: number } }
  - whole-turn
