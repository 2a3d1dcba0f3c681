# After a reconnect the history held the whole answer, and ended the turn. The new stream then brought the same
# answer's events, which began a second turn with the same text.
format: 1
id: REG-queue-14
summary: An answer that the history has given is not given again from the stream.
given:
  scripts: { opencode: { turns: [{ when: Build it, do: [{ shell: make }, { say: Built. }] }], lag: 1ms } }
steps:
  - open-session: { session: s }
  - prompt:
      session: s
      input: [{ type: text, text: Build it }, { type: subtask, prompt: look, description: a look, agent: explore }]
  - hold: { by: opencode, after: file-sync, nth: 3, as: stuck }
  - wait: 1m
  - release: stuck
  - wait: 5s
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: Built. } }
