# A prompt is given up while the store fails, and its id comes again.
format: 1
id: id-in-doubt-used-again
seed: 0
best-effort: true
given:
  files: { work/two/notes.txt: "" }
  scripts: { opencode: { otherwise: [{ stream: { text: "né à Zürich", every: 1ms } }] } }
steps:
  - open-session: { session: chat-c }
  - prompt: { session: chat-c, text: "say-quick sessions-7" }
  - prompt: { session: chat-c, text: say-slow }
  - prompt: { session: chat-c, input: [], during_turn: wait, message: sessions-10 }
  - fault: { by: runtime, after: { rename: "*/sessions/*" }, nth: 2, do: kill }
  - restore: { session: chat-c }
  - power-loss
  - fault: { by: runtime, before: { rename: "*store/sessions*" }, nth: 5, do: { error: ENOSPC } }
  - prompt: { session: chat-c, text: "say-failing sessions-11" }
  - stop-session: { session: chat-c }
  - prompt: { session: chat-c, input: [], message: sessions-10 }
