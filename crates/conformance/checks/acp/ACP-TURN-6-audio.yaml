format: 1
id: ACP-TURN-6
summary: A prompt may hold audio where audio is offered.
level: must
rests-on: ACP v1, Content
harm: A voice message fails the turn.
covers: [ACP-PROMPTCAP-002]
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { set: { /params/prompt: 0 } } }
steps:
  - needs-prompt-capability: audio
  - prompt-with:
      type: audio
      mimeType: audio/wav
      data: UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==
