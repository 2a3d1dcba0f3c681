format: 1
fail:
  OPENCODE-WIRE-1: "The body of a 400 has `name` and `data`, where its own OpenAPI document requires `_tag`."
