format: 1
skip:
  ACP-ARCHIVE-1: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-2: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-3: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-4: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-5: "the agent does not offer sessionCapabilities.archive"
  ACP-ARCHIVE-6: "the agent does not offer sessionCapabilities.archive"
  ACP-AUTH-3: "no sign-in method is known to work offline; a profile can name one"
  ACP-CHILD-2: "no tool call referred to a session"
  ACP-PLAN-1: "the agent sent no such update"
  ACP-PLAN-2: "the agent sent no such update"
  ACP-TURN-6: "the agent does not offer promptCapabilities.audio"
