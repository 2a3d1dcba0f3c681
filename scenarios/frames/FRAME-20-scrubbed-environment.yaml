# A runtime that ran inside another agent's run passed that run's ids and keys on to its providers.
format: 1
id: FRAME-20
summary: The proxy and the server get this session's settings and nothing of an enclosing run.
given:
  env:
    SESSIM_SESSION: outer
    SESSIM_SPAWN_TOKEN: outer-token
    CODEX_THREAD_ID: outer-thread
    OPENAI_API_KEY: sk-outer
    OPENCODE_CONFIG_CONTENT: '{"model":"outer/model"}'
    LANG: C.UTF-8
  settings: { sessions: { providers: { opencode: { env: { FROM_SETTINGS: "1" } } } } }
vars:
  own:
    SESSIM_SESSION: s
    SESSIM_SPAWN_TOKEN: { $and: [ $any, { $not: outer-token } ] }
    CODEX_THREAD_ID: $absent
    OPENAI_API_KEY: $absent
    OPENCODE_CONFIG_CONTENT: { $not: { $contains: outer } }
    LANG: C.UTF-8
    FROM_SETTINGS: "1"
    FROM_SESSION: "2"
steps:
  - open-session: { session: s, model: fake/inner, env: { FROM_SESSION: "2" } }
  - expect:
      events: [ { spawn: { name: proxy } }, { spawn: { name: opencode } } ]
      are:
        - { name: proxy, env: "${own}" }
        - { name: opencode, env: "${own}" }
  - expect: { event: { spawn: { name: opencode, env: { OPENCODE_CONFIG_CONTENT: { $contains: fake/inner } } } } }
