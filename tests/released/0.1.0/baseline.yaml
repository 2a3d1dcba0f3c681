format: 1
fail:
  ACP-CANCEL-1: "A turn cancelled before the model's first word ends as `cancelled`."
