# An event about another session came between a failed request and its retry. MODEL-proxy took the retry for a
# subtask's, and accused the proxy of making up the answer.
format: 1
id: REG-queue-13
summary: A retry's answer reaches the caller, whatever is said of other sessions meanwhile.
given:
  scripts: { opencode: { turns: [[{ fail: { status: 429, times: 1 } }, { say: done }]] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Try }
  - tell: { to: opencode, emit: [{ assistant: { parent: msg_m2 }, session: ses_other }] }
  - expect: { event: { notice: { method: turn/text, params: { text: done } } } }
