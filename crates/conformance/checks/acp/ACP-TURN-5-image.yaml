format: 1
id: ACP-TURN-5
summary: A prompt may hold an image where images are offered.
level: must
rests-on: ACP v1, Content
harm: Pasting a screenshot fails the turn.
covers: [ACP-PROMPTCAP-001]
after: connected
broken-by: { on: { host: { method: session/prompt } }, do: { set: { /params/prompt: 0 } } }
steps:
  - needs-prompt-capability: image
  - prompt-with:
      type: image
      mimeType: image/png
      data: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==
