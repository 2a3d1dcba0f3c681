# Catching up read only the newest 100 messages, so the start of a long answer was lost.
format: 1
id: QUEUE-32
summary: After a gap, the history is read back to the last message that was seen.
after: QUEUE-30
steps:
  - tell: { to: opencode, stream: silence, emit: [{ text: { message: msg_M, text: First things first. } }] }
  - repeat: { times: 100, var: n, steps: [{ tell: { to: opencode, emit: [{ assistant: { id: "msg_N${n}", parent: msg_A, finish: stop } }] } }] }
  - tell: { to: opencode, stream: cut, emit: [idle] }
  - expect: { event: { notice: { method: turn/ended } }, within: 1m }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: First things first. } }
