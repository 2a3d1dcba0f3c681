# OpenCode asked the user a question, the host knew only permissions, and the turn hung.
format: 1
id: FIELD-32
summary: A question is refused at once.
after: QUEUE-30
steps:
  - tell: { to: opencode, emit: [{ type: question.asked, properties: { id: que_1 } }] }
  - expect: { event: { tcp-write: { text: { $contains: POST /question/que_1/reject } }, by: proxy }, within: 1s }
  - tell: { to: opencode, emit: [idle] }
