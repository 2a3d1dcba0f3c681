# Server-sent events may be spelt in many ways, and a gateway in between may choose another than OpenCode does.
format: 1
id: QUEUE-34
summary: An event is read however it is spelt, and one that is not JSON is skipped, without a reconnect.
after: QUEUE-30
vars:
  head: 'data:{"type":"message.part.delta",'
  tail: 'data: "properties":{"sessionID":"ses_1","partID":"prt_1","field":"text","delta":"Yes."}}'
  room: { $repeat: " ", size: 100KiB }
sweep:
  form:
    - { name: lf, raw: "${head}\n${tail}\n\n", skipped: 0 }
    - { name: crlf, raw: "${head}\r\n${tail}\r\n\r\n", skipped: 0 }
    - { name: cr, raw: "${head}\r${tail}\r\r", skipped: 0 }
    - { name: other-fields, raw: ": ping\n\nevent: e\n${head}\nid: 1\ndata\n${tail}\n\n", skipped: 0 }
    - { name: long-lines, raw: "${head}${room}\n${tail}${room}\n\n", skipped: 0 }
    - { name: after-junk, raw: "data: {\n\n${head}\n${tail}\n\n", skipped: 1 }
given:
  scripts:
    opencode:
      manual: true
      session: ses_1
      faults: [{ on: { provider: { event: { type: message.part.updated, properties: { part: { id: prt_1 } } } } }, do: [forward, { raw: $form.raw }] }]
steps:
  - tell: { to: opencode, emit: [{ type: message.part.updated, properties: { part: { id: prt_1, messageID: msg_M, type: text, text: "" } } }] }
  - expect: { event: { notice: { method: turn/text, params: { text: Yes. } } }, within: 1s }
  - expect: { events: { log: { level: warn }, by: proxy }, count: $form.skipped }
  - tell: { to: opencode, emit: [idle] }
