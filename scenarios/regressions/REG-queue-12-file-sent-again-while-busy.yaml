# A message with a file was sent again while a later one ran. The busy server would not delete it, and the model got
# the file's text twice.
format: 1
id: REG-queue-12
summary: A message that is sent again to a busy server has its file's text once.
given:
  settings: { queue: { interrupt_timeout: 1ms } }
  scripts: { opencode: { otherwise: [{ stream: { text: one by one by one, every: 500ms } }], lag: 2ms } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, input: [{ type: file, mime: text/plain, url: "data:text/plain,notes" }] }
  - prompt: { session: s, message: B, text: And then }
  - expect: { event: { opencode.started: { message: msg_A, parts: 3 } } }
