# Faults that the fake had been told to have went on into the calm phase. Each held answer costs the proxy
# 10 s, so INV-4 judged a message lost whose recovery was still under way.
format: 1
id: REG-queue-9
summary: The calm phase also ends the faults of a fake's calls.
given:
  scripts: { opencode: { turns: [[stall]] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Message A }
  - prompt: { session: s, text: Message B }
  - prompt: { session: s, text: Message C }
  - tell: { to: opencode, call: history, do: hold-answer, times: always }
  - tell: { to: opencode, call: abort, do: hold-answer, times: always }
  - expect: { event: { opencode.answer: { call: history, state: held } } }
