# After a handoff to the chat view, the user was left looking at a dead terminal.
format: 1
id: OWN-10
summary: A handoff to native ends by focusing the session's chat tab in its workspace.
like: OWN-1
given:
  files: { project/README: "" }
steps:
  - adopt: { session: s, pane: p, thread: $thread, workspace: project }
  - handoff: { session: s, to: native }
    ok: { status: live, fence: 3, owner: { kind: native }, link: { thread: $thread, origin: resumed } }
  - expect:
      events: { callback: { method: ui/focus-chat } }
      are: [{ callback: { params: { session: s, workspace: "${root}/project" } } }]
  - prompt: { session: s, text: Hello }
    ok: { status: started }
