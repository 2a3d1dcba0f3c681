# A terminal started with the default model and effort, so a handoff silently changed both.
format: 1
id: OWN-17
summary: A launched terminal gets the session's model and effort in place of the defaults.
given:
  settings: { ownership: { terminal_args: [-m, default-model, -c, model_reasoning_effort=high, --search] } }
steps:
  - open-session: { session: s, provider: codex, model: session-model, effort: medium }
    ok: { thread: { $save: thread } }
  - handoff: { session: s, to: terminal }
  - expect:
      events: { spawn: { pty: t1 } }
      are:
        # Default arguments do not displace the flag that keeps the thread out of Codex's daemon.
        - spawn:
            args:
              [resume, $thread, -c, features.daemon_auto_start=false, --search,
               -m, session-model, -c, model_reasoning_effort=medium]
