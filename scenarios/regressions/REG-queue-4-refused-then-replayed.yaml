# The record's rename had landed when its flush failed, so the proxy refused the message. It crashed before
# it corrected the record, and the next proxy ran a message that the caller had been told was not taken.
format: 1
id: REG-queue-4
summary: A message is out of the record before it is refused.
steps:
  - open-session: { session: s }
  - fault: { by: proxy, after: rename, do: { error: EIO } }
  - fault: { by: proxy, after: { frame: proxy.stdout }, do: kill }
  - prompt: { session: s, message: A, text: Message A }
    error: provider-refused
  - restore: { session: s }
  - never: { event: { opencode.prompt: {} }, for: 5s }
