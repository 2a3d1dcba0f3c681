# A host's line reader also split at U+2028, which cut a resume reply that quoted the user's prompt.
format: 1
id: FIELD-4
summary: Only a newline byte ends a frame.
vars: { text: "one\u2028two\u2029three\u0085four" }
given:
  scripts: { codex: { otherwise: [echo] } }
steps:
  - open-session: { session: s, provider: codex }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, text: "${text}" }
  - expect: { event: { notice: { method: turn/text, params: { text: "${text}" } } } }
  - expect: { event: { notice: { method: turn/ended } } }
  - restart: runtime
  - restore: { session: s }
    ok: { thread: "${thread}" }
  - expect: { event: { frame: { json: { result: { thread: { preview: "${text}" } } } } } }
