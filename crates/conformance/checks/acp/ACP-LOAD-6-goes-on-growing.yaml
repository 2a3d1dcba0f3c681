format: 1
id: ACP-LOAD-6
summary: A turn that follows a load is there at the next load, with the turns before it.
level: must
rests-on: 'ACP v1, Session Setup, "Loading a Session": the entire conversation is replayed'
harm: After a second restart, the latest or the earliest turns are gone.
after: connected
alone: true
broken-by: { on: { provider: { params: { update: { sessionUpdate: agent_message_chunk } } } }, launch: 3, do: drop }
steps:
  - needs-load
  - new-session
  - turn: { text: The word is walrus }
  - stop
  - connect
  - call: { session/load: { sessionId: $session, cwd: $workspace, mcpServers: [] } }
  - allow-everything
  - begin: { text: The next is heron, acts: [ { say: Mine is otter } ] }
  - expect: { result: prompt, ok: $stopped }
  - stop
  - connect
  - load
  - loaded
  - wait: 200ms
  - said: { by: user, since: loading, is: { $glob: "*walrus*heron*" } }
  - said: { since: loading, is: { $contains: Mine is otter } }
  - remembers-the-conversation
