# Editors on Windows write UTF-16, and a session's name is the caller's text, which may look like a path.
format: 1
id: STORY-own-directory
summary: The runtime reads a settings file of any allowed form, and keeps its store under `--dir` or else `runtime`.
sweep:
  case:
    - { name: default, args: [], folder: runtime, settings: { $hex: fffe7b007d00 } }
    - { name: chosen, args: [--dir, state], folder: state, settings: { $join: ["{}", { $repeat: " ", size: 16MiB-2 }] } }
steps:
  - write: { file: own.json, text: $case.settings }
  - start: { program: runtime, args: $case.args, env: { SESSIM_SETTINGS: own.json } }
  - open-session: { session: ../é_1-a, provider: codex }
  - expect: { file: "${case.folder}/store/sessions", entries: ["%2e%2e%2f%c3%a9_1-a.json"] }
  - close: runtime
  - expect: { event: { exit: { code: 0 }, by: runtime } }
