format: 1
id: CODE-TOOL-4
summary: A notification names its call and cell, and the result waits for its delivery.
level: should
rests-on: The protocol in the Codex source, DelegateRequest
harm: Progress reaches the model after the result, or never.
after: opened
alone: true
broken-by: { on: { provider: { type: delegate/request } }, do: [forward, { to-provider: { type: delegate/response, id: { $at: /id }, result: { status: ok, value: { type: notification/delivered } } } }] }
steps:
  - execute: { id: 2, source: 'notify("on my way")' }
  - replied: { id: 2, is: { value: { cellId: { $save: cell } } } }
  - called-back: { type: notification/send, callId: call-1, cellId: "${cell}", text: on my way }
  - never: { event: { frame: { json: { type: execute/initialResponse } } }, for: 300ms }
  - call-returns: { status: ok, value: { type: notification/delivered } }
  - responded: { id: 2, is: { Result: { error_text: null } } }
