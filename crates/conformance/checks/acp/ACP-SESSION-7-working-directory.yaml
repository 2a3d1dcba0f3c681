format: 1
id: ACP-SESSION-7
summary: Commands run in the session's `cwd`, wherever the agent was started.
level: must
rests-on: ACP v1, Session Setup, "Working Directory"
harm: The agent reads and changes the wrong project.
after: connected
broken-by: { on: { host: { method: session/new } }, do: { set: { /params/cwd: / } } }
steps:
  - write: { file: workspace/only-here, text: "" }
  - new-session
  - allow-everything
  - begin: { acts: [ { shell: ls }, { say: Done } ] }
  - expect: { result: prompt }
  - require:
      events: { model.request: { results: 0 } }
      is:
        $contains:
          tools: { $contains: { $or: [Bash, bash, shell, exec_command, shell_command, run_shell_command] } }
      else: the agent offers no shell tool that the fake model knows
  - assert:
      events: { model.request: $any }
      is: { $contains: { messages: { $contains: { result: { text: { $contains: only-here } } } } } }
