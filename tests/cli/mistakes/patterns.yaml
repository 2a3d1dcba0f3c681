format: 1
id: patterns
steps:
  - never: { spwan: {} }
  - never: { spawn: { nmae: proxy } }
  - never: { spawn: {}, exit: {} }
  - never: { spawn: proxy }
  - session-status: { session: s }
    ok: { thread: { $contians: a }, turn: $anything, prompts: { $type: list }, pid: { $or: 1 } }
  - write: { file: a, text: { $repeat: x } }
