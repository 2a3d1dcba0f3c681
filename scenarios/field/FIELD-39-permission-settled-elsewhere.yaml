# One answer settled two permissions, and the second stayed on the screen.
format: 1
id: FIELD-39
summary: A permission that OpenCode has settled is withdrawn, and gets no answer of ours.
after: QUEUE-30
steps:
  - tell: { to: opencode, emit: [{ permission: per_1 }] }
  - expect: { event: { callback: { method: provider/request, id: { $save: asked } } } }
  - tell: { to: opencode, emit: [{ type: permission.replied, properties: { requestID: per_1, reply: always } }] }
  - expect: { event: { notice: { method: callback/cancelled, params: { id: $asked } } }, within: 1s }
  - tell: { to: opencode, emit: [idle] }
  - never: { event: { opencode.permit: {} }, for: 1s }
