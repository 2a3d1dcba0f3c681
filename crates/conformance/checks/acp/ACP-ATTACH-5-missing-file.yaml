format: 1
id: ACP-ATTACH-5
summary: A link to a file that is gone costs at most its own turn.
level: should
rests-on: Hosts whose user mentions a file and then renames it
harm: One stale mention ruins the thread.
after: connected
broken-by: { on: { host: { params: { prompt: { $contains: { type: resource_link } } } } }, do: { exit: 1 } }
steps:
  - new-session
  - call:
      session/prompt:
        sessionId: $session
        prompt: [ { type: resource_link, name: gone.txt, uri: "file://${workspace}/gone.txt" }, { type: text, text: Look } ]
      as: prompt
  - answered: prompt
  - still-works
