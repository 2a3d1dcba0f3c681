# OpenCode 2, which reads the settings of version 1.
format: 1
like: opencode
