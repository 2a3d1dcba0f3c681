# A restore took whichever thread the provider named, and the user went on in an empty conversation.
format: 1
id: FRAME-11
summary: A resume that names another thread fails the restore and changes no record.
given:
  programs: { proxy: puppet }
steps:
  - answer: { from: proxy, request: { method: initialize }, result: {} }
  - answer: { from: proxy, request: { method: thread/start }, result: { thread: { id: T } } }
  - open-session: { session: s }
  - answer: { from: proxy, request: { method: thread/resume }, result: { thread: { id: X } } }
  - answer: { from: proxy, request: { method: thread/read }, result: { thread: { id: X, turns: [] } } }
  - restore: { session: s }
    error: { code: wrong-thread }
  - prompt: { session: s, text: hello }
    error: { code: wrong-thread }
  - expect: { file: runtime/store/sessions/s.json, json: { record: { thread: T } } }
  - expect: { process: proxy, is: { alive: false } }
  - never: { frame: { json: { method: turn/start } } }
