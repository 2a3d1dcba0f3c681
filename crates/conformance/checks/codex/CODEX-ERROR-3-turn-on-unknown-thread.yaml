format: 1
id: CODEX-ERROR-3
summary: A turn on a thread that is not open is refused.
level: should
rests-on: Hosts that keep thread ids across restarts
harm: The prompt runs in a conversation that nobody can find, or in none.
after: connected
broken-by: { on: { reply-to: { method: turn/start } }, do: { patch: { error: null, result: { turn: { id: t, items: [], status: inProgress } } } } }
steps:
  - call: { turn/start: { threadId: $unknown, input: [ { type: text, text: Hello } ] } }
    error: $any
