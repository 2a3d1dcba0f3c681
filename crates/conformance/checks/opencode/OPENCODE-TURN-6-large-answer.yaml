format: 1
id: OPENCODE-TURN-6
summary: An answer of 5 MiB arrives whole.
level: should
rests-on: Hosts whose agents print large files
harm: The end of a long answer is lost.
after: serving
alone: true
broken-by:
  on: { provider: { event: { type: message.part.updated, properties: { part: { type: text, time: { end: $any } } } } } }
  do: { set: { /event/properties/part/text: cut } }
steps:
  - open
  - begin: { acts: [{ say: { $repeat: "0123456 ", size: 5MiB } }] }
  - idle
  - expect: { event: { notice: { params: { properties: { part: { sessionID: $session, text: { $len: 5MiB } } } } } } }
