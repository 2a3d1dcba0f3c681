# Codex takes a model in four spellings. Those that a session does not set are the user's to keep.
format: 1
id: OWN-57
summary: Only what the session sets is replaced in a terminal's arguments, at every handoff.
given:
  settings:
    ownership:
      terminal_args: [--model=a, -c, model=b, --config=model_reasoning_effort=high, -c, hide_agent_reasoning=true]
vars:
  own: [-c, features.daemon_auto_start=false]
sweep:
  session:
    - name: model
      model: mine
      effort: null
      args: [--config=model_reasoning_effort=high, -c, hide_agent_reasoning=true, -m, mine]
    - name: effort
      model: null
      effort: low
      args: [--model=a, -c, model=b, -c, hide_agent_reasoning=true, -c, model_reasoning_effort=low]
steps:
  - open-session: { session: s, provider: codex, model: $session.model, effort: $session.effort }
    ok: { thread: { $save: thread } }
  - handoff: { session: s, to: terminal }
  - handoff: { session: s, to: native }
  - handoff: { session: s, to: terminal }
  - expect:
      events: { spawn: { pty: "t*" } }
      each: { spawn: { args: { $join: [[resume, $thread], $own, $session.args] } } }
