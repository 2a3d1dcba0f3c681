# Claude Code had pruned a transcript, and a host retried the dead session id without end. This pins what a host
# can rely on: every such resume fails at once with zero turns, and a fresh start works. Only stream-json has that
# result; the other formats just exit 1. examples/ has the host's side.
format: 1
id: FIELD-21
summary: Resuming a pruned session gives an error result with zero turns, every time.
steps:
  - start: { program: claude, args: [-p, Hello, --output-format, stream-json, --verbose] }
  - expect: { event: { frame: { json: { type: result, is_error: false, session_id: { $save: session } } } } }
  - start: &resume { program: claude, args: [-p, Again, --output-format, stream-json, --verbose, --resume, $session] }
  - expect: { event: { frame: { json: { type: result, is_error: false, session_id: $session } } } }
  - remove: home/.claude/projects
  - repeat:
      times: 2
      steps:
        - start: *resume
        - expect: { event: { frame: { json: { type: result, is_error: true, num_turns: 0, session_id: $session } } } }
        - expect: { event: { exit: { code: 1 } } }
  - start: { program: claude, args: [-p, Again, --output-format, stream-json, --verbose] }
  - expect: { event: { frame: { json: { type: result, is_error: false, session_id: { $not: $session } } } } }
