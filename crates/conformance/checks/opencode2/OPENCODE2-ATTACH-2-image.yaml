format: 1
id: OPENCODE2-ATTACH-2
summary: An attached image reaches the model.
level: should
rests-on: The OpenAPI document at /openapi.json, session.prompt, which takes `files`
harm: The agent answers about a picture that it never saw.
after: serving
broken-by:
  on: { host: { method: POST, path: { $ends: /prompt } } }
  do: { set: { /body/files: [] } }
steps:
  - open
  - begin: { files: [{ uri: "data:image/png;base64,${png}", name: dot.png }] }
  - ended
  - assert:
      events: { model.request: $any }
      take: /attachments
      is: { $contains: { $contains: { media_type: { $starts: image/ } } } }
