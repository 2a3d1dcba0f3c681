format: 1
id: CODEX-WIRE-8
summary: U+2028 and U+2029 in a request end no line.
level: must
rests-on: 'The app-server README, "Protocol": newline-delimited JSON'
harm: A prompt pasted from a web page is never answered.
after: connected
broken-by: { on: { host: { method: turn/start } }, do: { truncate: 90 } }
steps:
  - new-thread
  - begin: { text: "one\u2028two\u2029three" }
  - ends
