# What the host checks' words mean for `codex exec --json`. The prompt is an argument, or stdin.
format: 1
stand-in: codex
sessions-in: .codex/sessions
# Why a fault on one of these words may never fire. The check is then skipped.
unused:
  opening: &plain the host does not use `--json`
  text: *plain
  before-end: *plain
  end: *plain
words:
  level-for-new-messages: must
  odd-stderr: { $hex: fffe000a }
  pipes: true
  listens: true

  # Places.
  opening: { provider: { type: { $starts: item. } } }
  text: &text { provider: { type: item.completed, item: { type: agent_message } } }
  before-end: *text
  end: &end { provider: { type: turn.completed } }
  closing: *end

  # Notices.
  end-lookalike: '{"type":"turn.completed","usage":{}}'
  new-message: { type: rate_limit_event, status: allowed }
  new-kind: { type: item.completed, item: { id: item_new, type: rate_limit_notice } }
  new-field: { set: { /item/confidence: 1 } }
  retrying: { type: error, message: "Reconnecting... 1/5 (stream disconnected before completion)" }

  # Asides.
  tool-output:
    - &started
      to-host:
        type: item.started
        item: &command { id: "item_${serial}", type: command_execution, command: cat notes, aggregated_output: "", exit_code: null, status: in_progress }
    - to-host: { type: item.completed, item: { <<: *command, aggregated_output: "${aside}", exit_code: 0, status: completed } }
  failed-tool:
    - *started
    - to-host: { type: item.completed, item: { <<: *command, aggregated_output: "${aside}", exit_code: 1, status: failed } }
    - to-host:
        type: item.started
        item: &mcp { id: "item_${serial}0", type: mcp_tool_call, server: notes, tool: read, arguments: {}, result: null, error: null, status: in_progress }
    - to-host: { type: item.completed, item: { <<: *mcp, error: { message: No such file }, status: failed } }
  edit:
    to-host: { type: item.completed, item: { id: "item_${serial}", type: file_change, changes: [{ path: notes.txt, kind: update }], status: completed } }
  plan:
    - to-host: { type: item.started, item: &todo { id: "item_${serial}", type: todo_list, items: [{ text: "${aside}", completed: false }] } }
    - to-host: { type: item.updated, item: *todo }
    - to-host: { type: item.completed, item: *todo }
  warning: { to-host: { type: item.completed, item: { id: "item_${serial}", type: error, message: "${aside}" } } }
  not-text:
    - to-host: { type: item.started, item: &search { id: "item_${serial}", type: web_search, query: kettles } }
    - to-host: { type: item.completed, item: *search }

  # Endings.
  at-the-limit: { replace: { type: turn.failed, error: { message: "Incomplete response returned, reason: max_output_tokens" } } }
  failing-exit: { exit: 1 }
