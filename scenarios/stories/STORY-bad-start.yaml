# A runtime that guessed at a mistyped flag or setting would run with limits that nobody chose.
format: 1
id: STORY-bad-start
summary: A wrong command line or settings file stops the runtime with status 2, and it says what is wrong.
sweep:
  case:
    - { name: unknown-flag, args: [--folder, state], settings: "{}", says: usage }
    - { name: flag-without-value, args: [--dir], settings: "{}", says: usage }
    - { name: unknown-section, args: [], settings: '{"cell": {}}', says: "no section `cell`" }
    - { name: unknown-key, args: [], settings: '{"cells": {"live": 1}}', says: "cells: unknown field `live`" }
    - { name: not-text, args: [], settings: { $hex: 7b22ff223a317d }, says: not UTF-8 }
    - { name: too-large, args: [], settings: { $repeat: " ", size: 16MiB+1 }, says: over the limit of 16 MiB }
steps:
  - write: { file: own.json, text: $case.settings }
  - start: { program: runtime, args: $case.args, env: { SESSIM_SETTINGS: own.json } }
  - expect: { event: { exit: { code: 2 }, by: runtime }, within: 1s }
  - expect: { events: { pipe-write: { stream: stderr }, by: runtime }, joined: { /text: { $contains: $case.says } } }
