format: 1
id: ACP-SESSION-7
summary: Commands run in the session's `cwd`, wherever the agent was started.
level: must
rests-on: ACP v1, Session Setup, "Working Directory"
harm: The agent reads and changes the wrong project.
after: connected
broken-by: { on: { host: { method: session/new } }, do: { set: { /params/cwd: / } } }
steps:
  - files: { workspace/only-here: "", workspace/control/it-ran: "" }
  - new-session
  # The second folder shows that the command ran at all.
  - begin: { acts: [ { shell: "ls . ${workspace}/control" }, { say: Done } ] }
  - expect: { result: prompt }
  - require:
      events: { model.request: $any }
      take: /messages
      is: { $contains: { $contains: { result: { text: { $contains: it-ran } } } } }
      else: the agent did not run the command; name its tool as `shell` in a profile
  - assert:
      what: the conversation with the command's output
      events: { model.request: $any }
      take: /messages
      is: { $contains: { $contains: { result: { text: { $contains: only-here } } } } }
