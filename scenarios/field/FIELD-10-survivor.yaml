# After the host was killed, its provider carried on with the turn while a new one opened the same state.
format: 1
id: FIELD-10
summary: A crashed runtime's provider is ended before its successor starts, even if its pid was never recorded.
sweep:
  case:
    - name: mid-turn
      steps:
        - open-session: { session: s, provider: codex }
        - prompt: { session: s, text: work }
        - expect: { file: runtime/store/sessions/s.json, json: { record: { spawn: { process: { pid: $any, started: $any } } } } }
    - name: just-after-the-spawn
      steps:
        - fault: { by: runtime, after: { spawn: codex }, do: kill }
        - open-session: { session: s, provider: codex }
          error: { code: lost }
given:
  scripts: { codex: { ignores: [end-of-input], turns: [ { when: work, do: [stall] } ] } }
steps:
  - ${case.steps}
  - expect: { process: codex, is: { alive: true, pid: { $save: old } } }
  - moment: crash
  - restart: runtime
  - open-session: { session: s, provider: codex }
    ok: { active_turn: null }
  - expect:
      since: crash
      order:
        - { signal: { pid: "${old}" }, by: runtime }
        - { exit: {}, pid: "${old}" }
        - { spawn: { name: codex } }
