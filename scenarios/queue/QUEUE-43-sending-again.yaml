# OpenCode keeps a message that is sent again in its old place, and adds the texts for its files and agents again.
format: 1
id: QUEUE-43
summary: A message is deleted before it is sent again, or else what OpenCode added to it is, and no call is made in vain.
vars:
  text: [{ type: text, text: Hello }]
  file: [{ type: file, mime: text/plain, url: "data:text/plain,notes" }]
  agent: [{ type: agent, name: general }]
  post: { $starts: POST }
  delete: { $glob: "DELETE */message/msg_A *" }
  read: { $glob: "GET */message/msg_A *" }
  delete-part: { $glob: "DELETE */message/msg_A/part/*" }
sweep:
  case:
    - { name: deleted, input: $file, fault: lose-answer, emit: [], calls: [$post, $delete, $post] }
    - { name: never-arrived, input: $file, fault: hang-up, emit: [], calls: [$post, $delete, $post] }
    - { name: busy-with-text, input: $text, fault: lose-answer, emit: [busy], calls: [$post, $delete, $post] }
    - { name: busy-with-a-file, input: $file, fault: lose-answer, emit: [busy], calls: [$post, $delete, $read, $post, $delete-part, $delete-part] }
    - { name: busy-with-an-agent, input: $agent, fault: lose-answer, emit: [busy], calls: [$post, $delete, $read, $post, $delete-part] }
given:
  scripts: { opencode: { manual: true } }
steps:
  - open-session: { session: s }
  - tell: { to: opencode, call: prompt, do: $case.fault, emit: $case.emit }
  - wait: 100ms
  - moment: opened
  - prompt: { session: s, message: A, input: $case.input }
  - wait: 1s
  - expect: { events: { tcp-write: { text: { $contains: HTTP/1.1 } }, by: proxy }, since: opened, take: /text, is: $case.calls }
  - tell: { to: opencode, emit: [deleted] }
