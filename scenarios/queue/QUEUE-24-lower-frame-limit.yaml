# The proxy cut text to fit the default frame limit, so a long answer broke a transport that had a lower one.
format: 1
id: QUEUE-24
summary: The proxy's frames fit a lowered limit, also when every byte must be escaped.
vars:
  text: { $repeat: "\x01", size: 64KiB }
given:
  settings: { sessions: { frame_limit: 16KiB } }
  scripts: { opencode: { otherwise: [{ say: $text }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Say a lot }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { notice: { method: turn/text } }, joined: { /params/text: $text } }
