# A call that had timed out reached OpenCode after its retry and the replay. INV-16 took that old copy for
# one that the proxy had sent after it saw the message start.
format: 1
id: REG-queue-8
summary: A copy that arrives late is not held against the proxy, which sends nothing after the start.
given:
  scripts: { opencode: { turns: [[stall]] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { opencode.started: { message: msg_A } } }
  - tell: { to: opencode, call: prompt, do: { delay: 12s } }
  - prompt: { session: s, message: B, text: Message B }
  - expect: { event: { opencode.started: { message: msg_B } }, as: started }
  - expect: { event: { opencode.prompt: { body: { messageID: msg_B } } }, since: started }
  - never: { event: { log: { message: sending a message again } }, since: started }
