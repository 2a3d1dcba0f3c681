# The caller's answer fitted prompt_limit and no frame, so the provider got an error.
format: 1
id: answer-larger-than-a-frame
seed: 0
best-effort: true
given:
  settings: { sessions: { frame_limit: 16KiB } }
steps:
  - programs: { proxy: [puppet, "{\"ignore-eof\":true,\"ignore-term\":true}"] }
  - open-session: { session: chat-puppet-sessions-2 }
  - send: { json: { id: sessions-7, method: item/tool/call }, from: proxy }
  - reply: { callback: provider/request, result: { $repeat: x, size: 17499 } }
  - wait: 1ms
