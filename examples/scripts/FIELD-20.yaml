# For `acp-agent`. It answers `session/load` by replaying earlier turns as chunks with no message id.
# A host that stores them as new output runs the turns together, and doubles them at each restart.
format: 1
message_ids: false
otherwise: echo
