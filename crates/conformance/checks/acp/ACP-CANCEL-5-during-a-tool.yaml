format: 1
id: ACP-CANCEL-5
summary: A turn cancelled while a command runs ends as `cancelled`.
level: must
rests-on: ACP v1, Prompt Turn, "Cancellation"
harm: Stop waits for the command, however long that takes.
covers: [ACP-CANCEL-001]
after: connected
broken-by:
  on: { provider: { result: { stopReason: cancelled } } }
  do: { patch: { result: { stopReason: end_turn } } }
steps:
  - new-session
  # Some agents refuse to run `sleep`.
  - begin: { acts: [ { shell: "tail -f /dev/null" }, stall ] }
  - require: { running: tail -f /dev/null, else: the agent did not run the command }
  - notify: { session/cancel: { sessionId: $session } }
  - expect: { result: prompt, ok: { stopReason: cancelled } }
