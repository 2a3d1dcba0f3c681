format: 1
id: full-tour
summary: A client that shows every optional kind of update has watched the agent use its tools.
steps:
  - connect:
      client:
        subagents: {}
        plan: {}
        auth: { terminal: true }
        session: { promptSuggestions: {}, cursors: {}, configOptions: { boolean: {} } }
  - tour
