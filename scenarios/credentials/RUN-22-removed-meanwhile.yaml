# The agent removed a file as it was sent. What the user has under that name by now is another thing.
format: 1
id: RUN-22
summary: A removal spares what the user has put in the file's place, or in the place of its folder.
given:
  files: { project/now-folder: old, project/now-link/a.txt: old, project/now-file/a.txt: old, project/unseen/a.txt: old, elsewhere/a.txt: old }
  sandboxes:
    box: { agent: [{ remove: workspace/now-folder }, { remove: workspace/now-link }, { remove: workspace/now-file }, { remove: workspace/unseen }, pause] }
steps:
  - run: { as: r, sandbox: box, workspace: project }
  - expect: { event: agent.paused }
  - remove: project/now-folder
  - remove: project/now-link
  - remove: project/now-file
  - files: { project/now-folder/a.txt: user, project/now-link: { link: elsewhere }, project/now-file: user }
  - remove: project/now-folder/a.txt
  # A folder that cannot be looked at is not one that has gone.
  - fault: { by: runtime, before: { stat: project/unseen }, do: { error: EIO } }
  - tell: { to: agent }
  - expect: { result: r, error: { code: restore-failed, message: { $contains: unseen/a.txt } } }
  - expect: { event: { notice: { method: run/recovered } }, within: 6s }
  - expect: { file: project/unseen/a.txt, exists: false }
  - expect: { file: project/now-folder, entries: [] }
  - expect: { file: project/now-file, text: user }
  - expect: { file: elsewhere/a.txt, text: old }
  - never: { file-open: { path: "project/*.sandbox*" } }
