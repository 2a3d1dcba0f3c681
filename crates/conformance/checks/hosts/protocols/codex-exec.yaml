# What the host checks' words mean for `codex exec --json`. The prompt is an argument, or stdin.
format: 1
stand-in: codex
prompt: { $type: string }
words:
  pipes: true
  text: &text { provider: { type: item.completed, item: { type: agent_message } } }
  before-end: *text
  end: { provider: { type: turn.completed } }
  end-lookalike: '{"type":"turn.completed","usage":{}}'
  new-message: { type: rate_limit_event, status: allowed }
  new-kind: { type: item.completed, item: { id: item_new, type: rate_limit_notice } }
  new-field: { set: { /item/confidence: 1 } }
  retrying: { type: error, message: Reconnecting... 1/5 }
