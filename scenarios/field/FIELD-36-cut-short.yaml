# Half an answer was passed off as a whole one.
format: 1
id: FIELD-36
summary: An answer that the token limit or a refusal cut short fails its turn.
sweep:
  reason: [max-tokens, refusal]
given:
  scripts: { opencode: { otherwise: [{ say: It is }, { stop: $reason }] } }
steps:
  - open-session: { session: s }
  - prompt: { session: s, text: Is the bridge safe? }
  - expect:
      event:
        notice:
          method: turn/ended
          params: { status: failed, error: { $or: [{ $contains: token limit }, { $contains: content filter }] } }
