format: 1
fail:
  ACP-MODEL-1: "The model's 400 body is sent as the agent's message, and the turn ends as `end_turn`."
  ACP-MODEL-4: "The model ends with `max_output_tokens`. That is reported as message text, and the turn ends as `end_turn`."
skip:
  ACP-ARCHIVE-1: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-2: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-3: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-4: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-5: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-6: "the agent does not offer sessionCapabilities.archive"
  ACP-CHILD-2: "no tool call referred to a session"
  ACP-PLAN-1: "the agent sent no such update"
  ACP-PLAN-2: "the agent sent no such update"
  ACP-SUGGEST-1: "the agent sent no such update"
  ACP-SUGGEST-2: "the agent sent no such update"
  ACP-SUGGEST-3: "the agent suggested nothing after its first turn"
  ACP-TURN-6: "the agent does not offer promptCapabilities.audio"
