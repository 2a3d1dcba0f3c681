format: 1
id: A
steps:
  - settings:
      sessions:
        providers:
          codex:
            comand: [codex]
  - settings: { sessions: { reply_timeout: 5$ } }
  # These two are known only when the run reaches them, and are sound.
  - settings: { sessions: { frame_limit: { $join: [1, MiB] } } }
  - repeat: { times: 2, var: n, steps: [{ settings: { sessions: { queued_prompts: $n } } }] }
