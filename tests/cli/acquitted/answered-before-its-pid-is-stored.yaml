# A provider asks something before the runtime has recorded its pid and greeted it.
format: 1
id: answered-before-its-pid-is-stored
seed: 0
best-effort: true
steps:
  - answer: { result: {}, callback: provider/request }
  - fault: { by: proxy, after: { frame: proxy.stdout }, nth: 2, do: kill }
  - hold: { by: runtime, before: { file-sync: "*store/sessions*" }, nth: 11, as: fault-13 }
  - programs: { proxy: [puppet, "{}"] }
  - open-session: { session: chat-puppet-sessions-6, as: sessions-7 }
  - reply: { from: proxy, result: {} }
  - reply: { from: proxy, result: { thread: { id: 0199a213-81c0-7800-8aa1-00002257edd4 } } }
  - prompt: { session: chat-puppet-sessions-6, text: hello, as: sessions-8 }
  - send: { json: { id: sessions-18, method: item/tool/call }, from: proxy }
