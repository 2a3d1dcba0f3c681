# OpenCode never sees the first try at a prompt, and its events and responses come in pieces.
format: 1
id: MSG-3
summary: A prompt that is refused once is sent again, and its reply survives being split.
given:
  scripts:
    opencode:
      otherwise: { say: héllo }
      faults:
        - on: { host: { method: POST, path: { $contains: prompt } } }
          nth: 1
          do: { answer: { status: 503, body: { at: { $at: /method } } } }
        - { on: { provider: { event: { type: message.part.delta } } }, do: { split: characters } }
        - { on: { reply-to: { method: POST, path: /session } }, do: { split: random } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, message: A, text: Hello }
  - expect: { event: { frame: { json: { method: turn/completed } }, by: proxy } }
  - expect: { event: { frame: { json: { params: { delta: héllo } } }, by: proxy } }
  - expect: { events: opencode.prompt, count: 1 }
