# A turn that began while the new thread was being recorded was taken for a subagent's, and never told.
format: 1
id: REG-sessions-6
summary: A turn that begins before its thread is on record reaches the caller.
steps:
  - hold: { as: record, by: runtime, before: { rename: "*/sessions/*" }, nth: 3 }
  - open-session: { as: open, session: s }
  - reached: record
  - tell: { to: opencode, emit: [{ type: message.updated, properties: { info: { role: assistant } } }] }
  - expect: { event: { notice: { method: turn/started } } }
  - release: record
  - expect: { result: open, ok: { active_turn: { $not: null } } }
