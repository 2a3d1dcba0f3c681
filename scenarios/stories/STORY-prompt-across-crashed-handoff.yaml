# The runtime crashes while it takes a thread from a terminal to the chat view, and the user's next
# prompt is the first that the new runtime hears. It must wait for the handoff to be finished, and
# reach the thread once.
format: 1
id: STORY-prompt-across-crashed-handoff
summary: A prompt sent after a crash at any write of a handoff reaches the same thread exactly once.
like: OWN-1
steps:
  - adopt: { session: s, pane: p, thread: $thread }
  - terminal-prompt: { session: s, text: Typed in the terminal }
  - fault: { actor: x, after: rename, nth: each, do: kill }
  - handoff: { as: x, session: s, to: native }
  - expect: { result: x }
  - restart: runtime
  - prompt: { session: s, message: m, text: Sent from the chat view }
    ok: { status: started }
  - prompt: { session: s, message: m, text: Sent from the chat view }
  - expect: { event: { notice: { method: turn/ended, params: { status: completed } } } }
  - expect: { events: { frame: { json: { method: turn/start } } }, are: [{ json: { params: { threadId: $thread } } }] }
  - expect: { file: $rollout, text: { $and: [{ $contains: Typed in the terminal }, { $contains: Sent from the chat view }] } }
  - get-owner: { session: s }
    ok: { status: live, stage: null, owner: { kind: native } }
