# A message that had to wait for another's recovery was queued again with its parts alone, and ran under the
# wrong agent and model.
format: 1
id: QUEUE-9
summary: Each replay keeps its parts, agent and model.
vars:
  parts_b:
    - { type: text, text: Message B }
    - { type: file, mime: text/plain, url: "data:text/plain,b" }
    - { type: agent, name: general }
    - { type: subtask, prompt: Look at b, description: b, agent: explore }
  parts_c:
    - { type: subtask, prompt: Look at c, description: c, agent: general }
    - { type: agent, name: explore }
    - { type: file, mime: text/plain, url: "data:text/plain,c" }
    - { type: text, text: Message C }
given:
  scripts: { opencode: { turns: [{ when: Message A, do: [stall] }], otherwise: [{ wait: 1s }, { say: Done }] } }
steps:
  - open-session: { session: s }
    ok: { thread: { $save: thread } }
  - prompt: { session: s, message: A, text: Message A }
  - expect: { event: { frame: { json: { method: item/started, params: { item: { clientId: A } } } } } }
  - prompt:
      session: s
      message: B
      agent: plan
      model: fake/small
      input: ${parts_b}
  - prompt:
      session: s
      message: C
      agent: build
      model: fake/large
      input: ${parts_c}
  - expect: { event: { opencode.abort: { session: $thread } }, as: aborted }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect:
      events: { opencode.prompt: {} }
      since: aborted
      are:
        - body: { messageID: msg_B, parts: $parts_b, agent: plan, model: { providerID: fake, modelID: small } }
        - body: { messageID: msg_C, parts: $parts_c, agent: build, model: { providerID: fake, modelID: large } }
  # Four parts and the three texts that OpenCode adds for a file and an agent: none is doubled.
  - expect:
      events: { opencode.started: { session: $thread } }
      are: [{ message: msg_A }, { message: msg_B, parts: 7 }, { message: msg_C, parts: 7 }]
